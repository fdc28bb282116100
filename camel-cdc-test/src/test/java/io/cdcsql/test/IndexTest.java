package io.cdcsql.test;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Indexes against plain scans, and row versions against concurrent writers. */
@Timeout(60)
class IndexTest {
    private static final List<String> COMPARISONS = List.of("=", "=", "<", "<=", ">", ">=", "<>");

    @RegisterExtension
    final CdcSimulatorExtension simulator = new CdcSimulatorExtension();

    private final Random random = new Random(1);

    private String condition(int depth) {
        if (depth > 0 && random.nextInt(4) > 0) {
            return "(" + condition(depth - 1) + (random.nextBoolean() ? " AND " : " OR ") + condition(depth - 1) + ")";
        }
        String column = List.of("a", "b", "c").get(random.nextInt(3));
        String comparison = COMPARISONS.get(random.nextInt(COMPARISONS.size()));
        return switch (random.nextInt(12)) {
            case 0 -> column + " IS NULL";
            case 1 -> column + comparison + "NULL";
            case 2 -> random.nextInt(5) + comparison + column;
            default -> column + comparison + random.nextInt(5);
        };
    }

    @Test
    void aSeekFindsWhatAScanFinds() {
        try (Sql sql = new Sql(simulator.jdbcUrl())) {
            sql.run(
                    "CREATE TABLE heap (a int, b int, c int)",
                    "CREATE TABLE indexed (a int, b int, c int, UNIQUE CLUSTERED (a, b, c))",
                    "CREATE INDEX i ON indexed (c, a)",
                    "INSERT heap SELECT NULLIF(value % 5, 2), NULLIF(value / 5 % 5, 2), NULLIF(value / 25, 2) FROM GENERATE_SERIES(0, 124)",
                    "INSERT indexed SELECT * FROM heap");
            for (int i = 0; i < 600; i++) {
                String where = " WHERE " + condition(3);
                String query = List.of(
                                "SELECT TOP (20) * FROM %s" + where + " ORDER BY a, b, c",
                                "SELECT * FROM %s" + where + " ORDER BY a DESC, b DESC, c DESC",
                                "SELECT MIN(a) FROM %s" + where,
                                "SELECT MAX(c) FROM %s" + where)
                        .get(i % 4);
                assertThat(sql.rows(query.formatted("indexed"))).as(query).isEqualTo(sql.rows(query.formatted("heap")));
            }
        }
    }

    /** A row before the page would divide by zero if it were read, and so would one after it. */
    @Test
    void aKeysetPageReadsOnlyItsOwnRows() {
        try (Sql sql = new Sql(simulator.jdbcUrl())) {
            sql.run(
                    "CREATE TABLE t (a int, b int, PRIMARY KEY (a, b))",
                    "INSERT t SELECT 1, value FROM GENERATE_SERIES(1, 100)");
            assertThat(sql.rows(
                            "SELECT TOP (?) b FROM t WHERE 1 / ((b - 50) * (b - 53)) < 9 AND (a > ? OR (a = ? AND b > ?)) ORDER BY a, b",
                            2,
                            1,
                            1,
                            50))
                    .containsExactly("51", "52");
        }
    }

    @Test
    void readersSeeWholeTransactionsWhileKeysMove() {
        simulator.execute(
                "CREATE TABLE t (id int PRIMARY KEY, k int UNIQUE, amount int)",
                "INSERT t SELECT value, value, 0 FROM GENERATE_SERIES(1, 20)");
        CompletableFuture<Void> writing = CompletableFuture.runAsync(() -> simulator.execute("""
                DECLARE @i int = 0
                WHILE @i < 2000 BEGIN
                    BEGIN TRAN
                    UPDATE t SET k = 21 - k, amount += 1 WHERE id = 1 OR id = 20
                    UPDATE t SET amount -= 2 WHERE id = 2 + @i % 18
                    IF @i % 3 = 0 ROLLBACK ELSE COMMIT
                    SET @i += 1
                END"""));
        try (Sql sql = new Sql(simulator.jdbcUrl())) {
            do {
                assertThat(sql.value("SELECT COUNT(*), SUM(k), SUM(amount) FROM t WHERE k > 0"))
                        .isEqualTo("20|210|0");
            } while (!writing.isDone());
        }
        writing.join();
    }
}
