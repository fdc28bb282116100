package io.cdcsql.camel;

import static java.util.Objects.requireNonNullElse;

import io.cdcsql.flow.Group;
import io.cdcsql.jdbc.Database;
import io.cdcsql.jdbc.Transactions;
import io.cdcsql.model.SetupException;
import io.cdcsql.source.Source;
import io.cdcsql.state.JdbcStateStore;
import io.cdcsql.state.StateTables;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.TreeSet;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/** An endpoint's way to its source and its state. Nothing is looked up or opened until it is needed. */
final class Connections {
    private static final Duration DEFAULT_NETWORK_TIMEOUT = Duration.ofMinutes(2);
    private static final Duration DEFAULT_MAX_CAPTURE_DELAY = Duration.ofMinutes(6);

    private final CdcSqlComponent component;
    private final String name;
    private final CdcSqlConfiguration options;
    private @Nullable Source source;
    private @Nullable JdbcStateStore store;
    private boolean tablesExist;

    Connections(CamelContext context, String name, CdcSqlConfiguration endpointOptions) {
        this.component = CdcSqlComponent.of(context);
        this.name = name;
        this.options = endpointOptions.orElse(component.getConfiguration());
        if (options.getDataSource() != null && options.getUrl() != null) {
            throw new SetupException("The options dataSource and url both name the source. Give only one.");
        }
        Options.requirePositive("networkTimeout", networkTimeout().toMillis());
    }

    CdcSqlConfiguration options() {
        return options;
    }

    String stateTable() {
        return requireNonNullElse(options.getStateTable(), "cdc_states");
    }

    Duration networkTimeout() {
        return requireNonNullElse(options.getNetworkTimeout(), DEFAULT_NETWORK_TIMEOUT);
    }

    Duration maxCaptureDelay() {
        return requireNonNullElse(options.getMaxCaptureDelay(), DEFAULT_MAX_CAPTURE_DELAY);
    }

    synchronized Source source() {
        if (source == null) {
            source = new Source(new Database("source", sourceDataSource(), networkTimeout()));
        }
        return source;
    }

    /** The store, whose tables may not exist yet. */
    synchronized JdbcStateStore store() {
        if (store == null) {
            Transactions transactions = stateTransactions();
            store = new JdbcStateStore(name, StateTables.named(stateTable(), stateDatabase()), transactions);
        }
        return store;
    }

    /** The group, ready to be written. */
    synchronized Group group() {
        if (!tablesExist) {
            source().catalog().server().check();
            store().tables().check();
            store().tables().createIfMissing();
            tablesExist = true;
        }
        return new Group(name, source(), store());
    }

    Transactions stateTransactions() {
        return new SpringTransactions(stateDataSource(), stateDatabase());
    }

    private Database stateDatabase() {
        return new Database("state", stateDataSource(), networkTimeout());
    }

    private DataSource stateDataSource() {
        DataSource named = options.getStateDataSource();
        return named != null ? named : sourceDataSource();
    }

    private DataSource sourceDataSource() {
        DataSource named = options.getDataSource();
        if (named != null) {
            return named;
        }
        String url = options.getUrl();
        if (url != null) {
            return component.pools().of(url, options.getUsername(), options.getPassword());
        }
        Map<String, DataSource> beans =
                component.getCamelContext().getRegistry().findByTypeWithName(DataSource.class);
        if (new HashSet<>(beans.values()).size() != 1) {
            throw new SetupException("The source is not named, and the registry has "
                    + (beans.isEmpty() ? "no DataSource" : "several: " + new TreeSet<>(beans.keySet()))
                    + ". Set dataSource=#name, or url with username and password.");
        }
        return beans.values().iterator().next();
    }
}
