package io.cdcsql.test.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cdcsql.test.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Repeats what people ran on real servers, and expects the output that they published. */
class PublishedOutputTest extends ContractTest {
    private static JsonNode published(String number) throws IOException {
        Path folder = Path.of(System.getProperty("cdcsql.shared", "shared"), "real-data");
        assumeTrue(Files.isDirectory(folder), "The published server output is not in " + folder);
        try (Stream<Path> files = Files.list(folder)) {
            return new ObjectMapper()
                    .readTree(files.filter(file -> file.getFileName().toString().startsWith(number))
                            .findFirst()
                            .orElseThrow()
                            .toFile());
        }
    }

    private static List<String> lines(JsonNode rows, String... fields) {
        return rows.valueStream()
                .map(row -> Arrays.stream(fields)
                        .map(field -> row.path(field).asText("null"))
                        .collect(Collectors.joining("|")))
                .toList();
    }

    private String createTable(JsonNode file) {
        JsonNode table = file.get("table");
        String name = table.get("name").asText().substring("dbo.".length());
        captured(
                name,
                String.join(", ", lines(table.get("columns"), "name", "type")).replace('|', ' ') + ", PRIMARY KEY ("
                        + table.at("/key/0").asText() + ")");
        return name;
    }

    private void run(JsonNode file, int from, int to) {
        for (int i = from; i < to; i++) {
            sql.run(file.at("/statements/" + i).asText());
        }
    }

    /** Replaces each LSN by its rank, since only their order carries over from server to server. */
    private static List<Integer> ranks(List<String> pairs) {
        List<String> lsns =
                pairs.stream().flatMap(pair -> Arrays.stream(pair.split("\\|"))).toList();
        return lsns.stream().map(List.copyOf(new TreeSet<>(lsns))::indexOf).toList();
    }

    @Test
    void anUntouchedMaxColumnIsMissingFromTheBeforeImage() throws IOException {
        JsonNode file = published("01");
        createTable(file);
        sql.run(
                "INSERT orders VALUES (1, 'acme', 10.5, 'first', '2026-01-01'), (2, 'globex', 20, NULL, '2026-01-01')",
                "UPDATE orders SET amount = 99.9999 WHERE id = 1",
                "DELETE orders WHERE id = 2");
        String[] fields = {"__$operation", "__$update_mask", "__$command_id", "id", "customer", "amount", "notes"};
        assertThat(changes("orders", String.join(", ", fields))).isEqualTo(lines(file.get("rows"), fields));
        assertThat(ranks(changes("orders", "__$start_lsn, __$seqval")))
                .isEqualTo(ranks(lines(file.get("rows"), "__$start_lsn", "__$seqval")));
        JsonNode other = file.get("other_results");
        assertThat(sql.value("SELECT COUNT(*) FROM " + function("all", "orders", "all update old")))
                .isEqualTo(other.at("/0/row_count").asText());
        assertThat(sql.value("SELECT COUNT(*) FROM " + function("all", "orders", "all")))
                .isEqualTo(other.at("/1/row_count").asText());
        assertThat(sql.rows("SELECT __$operation, id, amount FROM " + function("net", "orders", "all")))
                .isEqualTo(lines(other.at("/2/rows"), "__$operation", "id", "amount"));
        assertThat(sql.rows("SELECT __$operation, id, amount FROM " + function("net", "orders", "all with merge")))
                .isEqualTo(lines(other.at("/3/rows"), "__$operation", "id", "amount"));
    }

    @Test
    void nineHistoriesNetAsPublished() throws IOException {
        JsonNode file = published("02");
        sql.run(
                "CREATE TABLE t (id char(1) PRIMARY KEY, v varchar(9))",
                "INSERT t VALUES ('D', 'old'), ('E', 'old'), ('F', 'old'), ('G', 'old')");
        sql.enable("t");
        sql.run(
                "INSERT t VALUES ('A', 'a'), ('B', 'a'), ('C', 'a'), ('H', 'a')",
                "UPDATE t SET v = 'b' WHERE id = 'B'",
                "UPDATE t SET v = 'new' WHERE id = 'D'",
                "UPDATE t SET v = 'doomed' WHERE id = 'G'",
                "DELETE t WHERE id IN ('C', 'E', 'F', 'G', 'H')",
                "INSERT t VALUES ('F', 'reborn'), ('H', 'again')",
                "BEGIN TRAN INSERT t VALUES ('I', NULL) DELETE t WHERE id = 'I' COMMIT");
        awaitCapture();
        assertThat(file.get("rows")).hasSize(9).allSatisfy(history -> {
            String select = "SELECT __$operation, v FROM %s WHERE id = '"
                    + history.get("case").asText() + "'";
            assertThat(sql.rows(select.formatted(function("all", "t", "all")) + " ORDER BY __$start_lsn, __$seqval"))
                    .isEqualTo(lines(history.get("all_changes"), "__$operation", "v"));
            assertThat(sql.rows(select.formatted(function("net", "t", "all"))))
                    .isEqualTo(lines(history.get("net_all"), "__$operation", "v"));
            assertThat(sql.rows(select.formatted(function("net", "t", "all with merge"))))
                    .isEqualTo(lines(history.get("net_all_with_merge"), "__$operation", "v"));
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void assigningTheKeyGivesADeleteAndAnInsert(int statement) throws IOException {
        JsonNode file = published("03");
        createTable(file);
        // The MERGE is printed without SET, and its rows show a value that it cannot have written.
        sql.run(
                "INSERT foo VALUES (1, 'a')",
                file.at("/statements/" + statement).asText().replace("update id", "update set id") + ";");
        String[] fields = {"__$operation", "__$update_mask", "id", "__$command_id", statement == 2 ? "__$end_lsn" : "a"
        };
        assertThat(changes("foo", String.join(", ", fields)).subList(1, 3))
                .isEqualTo(lines(file.get("rows"), fields).subList(2 * statement, 2 * statement + 2));
    }

    @Test
    void theLowestOrdinalsAreInTheLastByteOfTheMask() throws IOException {
        JsonNode file = published("04");
        createTable(file);
        sql.run(
                "INSERT DepartDemo (DName, Manager, ParentID, CurState, F1) VALUES (N'银监会', N'云中鹤', 0, 0, 0), (N'统计局', N'神算子', 0, 0, 0)",
                "UPDATE DepartDemo SET Manager = N'段正淳' WHERE DID = 101",
                "DELETE DepartDemo WHERE DID = 102");
        awaitCapture();
        assertThat(sql.rows("SELECT __$operation, __$update_mask, DName, Manager FROM "
                        + function("all", "DepartDemo", "all") + " ORDER BY __$start_lsn, __$seqval"))
                .isEqualTo(lines(file.get("rows"), "__$operation", "__$update_mask", "DName", "Manager")
                        .subList(7, 11));
    }

    @ParameterizedTest
    @CsvSource({"06, 'id,data'", "07, 'id,v_int,v_text,v_varchar'"})
    void aTextColumnIsMissingFromDeletes(String number, String columns) throws IOException {
        JsonNode file = published(number);
        String table = createTable(file);
        run(file, 0, 4);
        List<String> changes = changes(table, "IIF(__$operation = 1, 'd', 'c'), __$update_mask, " + columns);
        List<String> expected = lines(file.get("rows"), ("op,updateMask_hex," + columns).split(","));
        // The rows of the first statement were not published.
        int unpublished = number.equals("06") ? 3 : 2;
        assertThat(changes.subList(unpublished, changes.size())).containsExactlyInAnyOrderElementsOf(expected);
    }

    /** The published run waited a minute for the job; this one gives the procedure the mark that the job chose. */
    @Test
    void cleanUpMovesTheMinimumOntoASurvivingCommit() throws IOException {
        JsonNode file = published("10");
        createTable(file);
        String insert = "INSERT orders (customer_id, quantity, placed_at) VALUES (2, 11, '2026-11-16')";
        sql.run(insert, insert, "UPDATE orders SET quantity = quantity + 1 WHERE id = 2", insert);
        List<String> lsns = changes("orders", "__$start_lsn");
        sql.run("EXEC sys.sp_cdc_cleanup_change_table @capture_instance = N'dbo_orders', @low_water_mark = "
                + lsns.get(2));
        assertThat(sql.value("SELECT COUNT(*), sys.fn_cdc_get_min_lsn('dbo_orders') FROM cdc.dbo_orders_CT"))
                .isEqualTo(
                        file.at("/other_results/1/rows/0/rows_in_change_table").asText() + "|" + lsns.get(2));
        assertThat(sql.error("SELECT * FROM cdc.fn_cdc_get_all_changes_dbo_orders(sys.fn_cdc_increment_lsn("
                        + lsns.get(0) + "), sys.fn_cdc_get_max_lsn(), N'all')"))
                .isEqualTo(file.at("/other_results/3/error/number").asInt());
    }

    @Test
    void everyBadRangeIsError313() throws IOException {
        JsonNode file = published("11");
        createTable(file);
        sql.run(
                "INSERT orders (customer_id, quantity, placed_at) SELECT 1, 1, '2026-11-16' FROM (VALUES (1), (2), (3), (4), (5), (6), (7)) v(n)");
        awaitCapture();
        assertThat(file.get("rows")).hasSize(6).allSatisfy(call -> {
            String bounds = (call.get("from").asText() + ", " + call.get("to").asText())
                    .replace("fn_", "sys.fn_")
                    .replaceAll("min|max", "@$0");
            String batch =
                    "DECLARE @min binary(10) = sys.fn_cdc_get_min_lsn('dbo_orders'), @max binary(10) = sys.fn_cdc_get_max_lsn();"
                            + " SELECT COUNT(*) FROM cdc.fn_cdc_get_all_changes_dbo_orders(" + bounds + ", N'"
                            + call.get("filter").asText() + "')";
            if (call.has("count")) {
                assertThat(sql.value(batch)).isEqualTo(call.get("count").asText());
            } else {
                assertThatThrownBy(() -> sql.run(batch))
                        .hasMessageStartingWith("Error " + call.get("error"))
                        .hasMessageContaining(file.at("/error/message").asText());
            }
        });
        assertThat(file.get("other_results"))
                .allSatisfy(result -> assertThat(
                                sql.value("SELECT " + result.get("query").asText()))
                        .isEqualTo(result.at("/rows/0").asText()));
    }

    @Test
    void aSecondInstanceFollowsSchemaChanges() throws IOException {
        JsonNode file = published("12");
        JsonNode other = file.get("other_results");
        createTable(file);
        sql.run("ALTER TABLE orders ADD DEFAULT SYSDATETIME() FOR placed_at");
        run(file, 0, 2);
        String[] fields = {"__$end_lsn", "__$operation", "__$update_mask", "customer_id", "quantity", "__$command_id"};
        assertThat(changes("orders", String.join(", ", fields))).isEqualTo(lines(file.get("rows"), fields));
        String history =
                "SELECT CAST(required_column_update AS int), ddl_command FROM cdc.ddl_history WHERE ddl_command NOT LIKE '%DEFAULT%' ORDER BY ddl_lsn";
        assertThat(sql.rows(history)).isEqualTo(lines(other.at("/0/rows"), "required_column_update", "ddl_command"));
        run(file, 2, 4);
        assertThat(
                        sql.rows(
                                "SELECT capture_instance FROM cdc.change_tables WHERE source_object_id = OBJECT_ID('orders') ORDER BY start_lsn"))
                .isEqualTo(lines(other.at("/1/rows"), "capture_instance"));
        assertThat(changes("orders", "__$operation, quantity"))
                .isEqualTo(lines(other.at("/2/rows"), "__$operation", "quantity"));
        assertThat(changes("orders_v2", "__$operation, quantity, note"))
                .isEqualTo(lines(other.at("/3/rows"), "__$operation", "quantity", "note"));
        assertThat(sql.error(Sql.enabling("orders", "@capture_instance = N'third'")))
                .isEqualTo(other.at("/4/error/number").asInt());
        run(file, 4, 8);
        assertThat(changes("orders_v2", "__$operation, quantity, note"))
                .endsWith(lines(other.at("/6/rows"), "__$operation", "quantity", "note")
                        .get(0));
        assertThat(
                        sql.rows(
                                "SELECT column_name, column_type FROM cdc.captured_columns WHERE object_id = OBJECT_ID('cdc.dbo_orders_v2_CT') ORDER BY column_ordinal"))
                .isEqualTo(lines(other.at("/5/rows"), "column_name", "column_type"));
        assertThat(sql.rows(history)).isEqualTo(lines(other.at("/7/rows"), "required_column_update", "ddl_command"));
    }

    @Test
    void anLsnIsThreeBigEndianNumbers() throws IOException {
        assertThat(published("14").get("rows")).hasSize(3).allSatisfy(row -> {
            String parts = sql.value(
                    "DECLARE @l binary(10) = 0x" + row.get("hex").asText().replaceAll("0x|:", "")
                            + "; SELECT CAST(SUBSTRING(@l, 1, 4) AS int), CAST(SUBSTRING(@l, 5, 4) AS int), CAST(SUBSTRING(@l, 9, 2) AS int)");
            if (row.has("numeric")) {
                assertThat(String.format(
                                Locale.ROOT,
                                "%d%010d%05d",
                                Arrays.stream(parts.split("\\|"))
                                        .map(Long::valueOf)
                                        .toArray()))
                        .isEqualTo(row.get("numeric").asText());
            } else {
                assertThat(parts.replace('|', ':'))
                        .isEqualTo(row.get("decimal_parts").asText());
            }
        });
    }
}
