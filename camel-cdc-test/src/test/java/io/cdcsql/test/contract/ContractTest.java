package io.cdcsql.test.contract;

import static org.awaitility.Awaitility.await;

import io.cdcsql.test.CdcSimulatorExtension;
import io.cdcsql.test.Sql;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Base of the tests that use only T-SQL. Each gets a scratch database with CDC on: in a simulator or, when
 * {@code CDCSQL_TEST_URL} gives a sysadmin's URL, on that server.
 */
@Tag("contract")
@Timeout(300)
abstract class ContractTest {
    static final String CHANGE_ORDER = " ORDER BY __$start_lsn, __$command_id, __$seqval, __$operation";

    @RegisterExtension
    final CdcSimulatorExtension simulator = new CdcSimulatorExtension();

    final String database = "cdcsql_" + UUID.randomUUID().toString().replace("-", "");
    final Deque<String> cleanUp = new ArrayDeque<>();
    Sql sql;
    private final List<Sql> connections = new ArrayList<>();
    private int markers;

    private String serverUrl() {
        String url = System.getenv("CDCSQL_TEST_URL");
        return url == null || url.isBlank() ? simulator.jdbcUrl() : url;
    }

    @BeforeEach
    void createDatabase() {
        sql = createDatabase(database, "COLLATE SQL_Latin1_General_CP1_CI_AS");
        sql.run("EXEC sys.sp_cdc_enable_db");
    }

    Sql createDatabase(String name, String options) {
        try (Sql master = new Sql(serverUrl() + ";databaseName=master")) {
            master.run("CREATE DATABASE [" + name + "] " + options);
        }
        cleanUp.push(
                "ALTER DATABASE [" + name + "] SET SINGLE_USER WITH ROLLBACK IMMEDIATE; DROP DATABASE [" + name + "]");
        return connect(";databaseName=" + name);
    }

    Sql connect() {
        return connect(";databaseName=" + database);
    }

    /** Connects as a new user that has no permission yet. */
    Sql connectAs(String user) {
        String login = database + user;
        String password = "Pw-" + UUID.randomUUID();
        sql.run(
                "CREATE LOGIN " + login + " WITH PASSWORD = '" + password + "'",
                "CREATE USER " + user + " FOR LOGIN " + login);
        cleanUp.add("DROP LOGIN " + login);
        return connect(";databaseName=" + database + ";user=" + login + ";password=" + password);
    }

    private Sql connect(String properties) {
        Sql connection = new Sql(serverUrl() + properties);
        connections.add(connection);
        return connection;
    }

    @AfterEach
    void dropDatabase() {
        connections.forEach(Sql::close);
        try (Sql master = new Sql(serverUrl() + ";databaseName=master")) {
            cleanUp.forEach(master::run);
        }
    }

    void captured(String table, String columns, String... arguments) {
        sql.run("CREATE TABLE dbo." + table + " (" + columns + ")");
        sql.enable(table, arguments);
    }

    /** Waits until all that is committed has been captured, by following a marker row through the log. */
    void awaitCapture() {
        if (markers++ == 0) {
            captured("marker", "id int PRIMARY KEY");
        }
        sql.rows("INSERT marker VALUES (?)", markers);
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(2))
                .until(() -> !sql.rows("SELECT id FROM cdc.dbo_marker_CT WHERE id = ?", markers)
                        .isEmpty());
    }

    List<String> changes(String table, String columns) {
        awaitCapture();
        return sql.rows("SELECT " + columns + " FROM cdc.dbo_" + table + "_CT" + CHANGE_ORDER);
    }

    /** A call of a query function over an instance's whole range. */
    static String function(String kind, String table, String option) {
        return "cdc.fn_cdc_get_%s_changes_dbo_%s(sys.fn_cdc_get_min_lsn('dbo_%s'), sys.fn_cdc_get_max_lsn(), N'%s')"
                .formatted(kind, table, table, option);
    }
}
