package io.cdcsql.camel;

import com.microsoft.sqlserver.jdbc.SQLServerDriver;
import com.zaxxer.hikari.HikariDataSource;
import io.cdcsql.model.SetupException;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The connection pools for sources that are given by URL: one for each URL and login. */
final class Pools implements AutoCloseable {
    private static final int LOGIN_TIMEOUT_SECONDS = 10;

    private record Login(
            String url, @Nullable String username, @Nullable String password) {}

    private final Map<Login, HikariDataSource> pools = new ConcurrentHashMap<>();

    DataSource of(String url, @Nullable String username, @Nullable String password) {
        if (!url.strip().regionMatches(true, 0, "jdbc:sqlserver://", 0, "jdbc:sqlserver://".length())) {
            throw new SetupException("The option url must begin with jdbc:sqlserver://. In an endpoint URI, write it as"
                    + " url=RAW(jdbc:sqlserver://host;databaseName=db).");
        }
        return pools.computeIfAbsent(new Login(url.strip(), username, password), Pools::create);
    }

    /** It connects on first use, so a server that is down is an outage to retry and not a failed start. */
    private static HikariDataSource create(Login login) {
        HikariDataSource pool = new HikariDataSource();
        pool.setDriverClassName(SQLServerDriver.class.getName());
        pool.setJdbcUrl(login.url());
        pool.setUsername(login.username());
        pool.setPassword(login.password());
        pool.setMinimumIdle(1);
        pool.setMaximumPoolSize(32);
        pool.setConnectionTimeout(TimeUnit.SECONDS.toMillis(LOGIN_TIMEOUT_SECONDS));
        // A property would override the URL.
        if (!login.url().toLowerCase(Locale.ROOT).contains("logintimeout")) {
            pool.addDataSourceProperty("loginTimeout", String.valueOf(LOGIN_TIMEOUT_SECONDS));
        }
        return pool;
    }

    @Override
    public void close() {
        pools.values().forEach(HikariDataSource::close);
        pools.clear();
    }
}
