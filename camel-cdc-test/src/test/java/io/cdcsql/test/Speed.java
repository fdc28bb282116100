package io.cdcsql.test;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Measures the figures of the manual. Not a test: run its main method. */
public final class Speed {
    private static final int ROWS = 1_000_000;
    private static final int PAGE = 5000;
    private static final String COLUMNS =
            " (id int PRIMARY KEY, a int, b bigint, c nvarchar(40), d varchar(40), e decimal(18,4), f datetime2, g uniqueidentifier, h bit, i float)";
    private static final String VALUES =
            "@, @ % 97, @, CONCAT(N'customer ', @), 'text', 10.5, SYSDATETIME(), NEWID(), 1, 1.5";

    private interface Work {
        void run() throws SQLException;
    }

    private Speed() {}

    public static void main(String[] args) throws SQLException {
        measure(
                "1,000 starts and closes",
                () -> IntStream.range(0, 1000).forEach(i -> CdcSimulator.start().close()));
        backlog(
                "one transaction",
                "INSERT t SELECT " + VALUES.replace("@", "value") + " FROM GENERATE_SERIES(1, " + ROWS + ")");
        backlog(
                "one row a transaction",
                "SET NOCOUNT ON DECLARE @i int = 0 WHILE @i < " + ROWS + " BEGIN SET @i += 1 INSERT t VALUES ("
                        + VALUES.replace("@", "@i") + ") END");
        try (CdcSimulator simulator = CdcSimulator.start();
                Sql sql = new Sql(simulator.jdbcUrl())) {
            sql.run("EXEC sys.sp_cdc_enable_db");
            measure(
                    "create and enable 500 tables",
                    () -> IntStream.range(0, 500)
                            .forEach(i -> sql.run("CREATE TABLE t" + i + COLUMNS, Sql.enabling("t" + i))));
            String probe = IntStream.range(0, 500)
                    .mapToObj(i -> "SELECT MIN(__$start_lsn) FROM cdc.dbo_t" + i + "_CT WHERE __$start_lsn > ?")
                    .collect(Collectors.joining(" UNION ALL "));
            Object[] lsns = Collections.nCopies(500, new byte[10]).toArray();
            measure(
                    "1,000 probes of 500 change tables",
                    () -> IntStream.range(0, 1000).forEach(i -> sql.rows(probe, lsns)));
        }
    }

    private static void backlog(String title, String insert) throws SQLException {
        try (CdcSimulator simulator = CdcSimulator.start();
                Connection connection = DriverManager.getConnection(simulator.jdbcUrl())) {
            simulator.pauseCapture();
            simulator.execute("EXEC sys.sp_cdc_enable_db", "CREATE TABLE t" + COLUMNS, Sql.enabling("t"));
            measure(title + ": insert", () -> simulator.execute(insert));
            measure(title + ": capture", simulator::capture);
            measure(title + ": read in one query", () -> simulator.execute("SELECT * FROM cdc.dbo_t_CT"));
            measure(title + ": read in keyset pages", () -> readPages(connection));
        }
    }

    private static void readPages(Connection connection) throws SQLException {
        try (PreparedStatement page = connection.prepareStatement("""
                SELECT TOP (?) * FROM cdc.dbo_t_CT WHERE __$start_lsn > ? OR (__$start_lsn = ? AND __$command_id > ?)
                ORDER BY __$start_lsn, __$command_id, __$seqval, __$operation""")) {
            byte[] lsn = new byte[10];
            int commandId = 0;
            for (int read = 0; read < ROWS; read += PAGE) {
                page.setInt(1, PAGE);
                page.setBytes(2, lsn);
                page.setBytes(3, lsn);
                page.setInt(4, commandId);
                for (ResultSet rows = page.executeQuery(); rows.next(); ) {
                    lsn = rows.getBytes(1);
                    commandId = rows.getInt(16);
                }
            }
        }
    }

    private static void measure(String what, Work work) throws SQLException {
        long start = System.nanoTime();
        work.run();
        System.out.printf(Locale.ROOT, "%-50s %6.2f s%n", what, (System.nanoTime() - start) / 1e9);
    }
}
