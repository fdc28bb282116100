package io.cdcsql.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcsql.model.Change;
import io.cdcsql.model.GapException;
import io.cdcsql.testing.Databases;
import io.cdcsql.testing.Rig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReloadTest {
    private static final String RELOAD = "cdcsql-control:g?dataSource=#erp&operation=reload";

    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @EnumSource
    void afterAGapTheDestinationHoldsExactlyTheSourcesRows(Databases product) {
        rig.table("t", "a int, k varchar(9), PRIMARY KEY (k, a)");
        String source = "tables=t&batchSize=5000&stateDataSource=#dw&transacted=true";
        Replica replica = new Replica(rig, product).start(source, "createTables=true");
        replica.sync("INSERT INTO t SELECT value, CONCAT('k-', value % 3) FROM GENERATE_SERIES(1, 2500)");
        gap("DELETE FROM t WHERE a % 2 = 0", "UPDATE t SET k = UPPER(k) WHERE a = 1");
        assertThat(replica.feed.failingPoll()).isInstanceOf(GapException.class);

        replica.app.send(RELOAD + "&stateDataSource=#dw");
        replica.sync();

        assertThat(replica.rows("SELECT COUNT(*) FROM t")).containsExactly("1250");
        replica.assertIdentical();
    }

    @Test
    void aTableThatIsEmptyNowIsEmptiedAfterARestartBehindQueuesAndNoOtherSinkActs() {
        rig.table();
        String soft = "createTables=true&softDeleteColumn=gone";
        Replica replica = new Replica(rig, Databases.H2, "CREATE TABLE bystander (id int PRIMARY KEY, v varchar(50))")
                .start("tables=t", soft);
        replica.jdbc.update("INSERT INTO bystander VALUES (1, 'mine')");
        replica.sync("INSERT INTO t VALUES (1, 'a')");
        gap("DELETE FROM t");

        replica.restart().app.routes(routes -> {
            routes.from("direct:a").to("seda:b");
            routes.from("seda:b").to("cdcsql-sink:dw?" + soft);
            routes.from("direct:unrelated").to("cdcsql-sink:dw?table.t=bystander");
        });
        replica.feed = replica.app.consume(Replica.source("tables=t"), route -> route.to("direct:a"));
        replica.app.send(RELOAD);
        replica.sync();

        assertThat(replica.rows("SELECT * FROM t")).containsExactly("1 a true");
        assertThat(replica.rows("SELECT * FROM bystander")).containsExactly("1 mine");
    }

    @Test
    void behindAConditionOrADynamicStepOnlyTablesThatArriveAreCleared() {
        rig.table();
        rig.table("u", "id int PRIMARY KEY");
        Replica replica =
                new Replica(rig, Databases.H2, "CREATE TABLE u (id int PRIMARY KEY)", "INSERT INTO u VALUES (7)");
        replica.feed = replica.app.consume(
                Replica.source("tables=t,u"),
                route -> route.filter(exchange -> exchange.getIn()
                                .getBody(Change.class)
                                .table()
                                .table()
                                .equals("t"))
                        .to("cdcsql-sink:dw?createTables=true")
                        .toD("cdcsql-sink:dw?createTables=true&table.t=dynamic"));
        replica.sync("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        gap("DELETE FROM t WHERE id = 1");

        replica.app.send(RELOAD);
        replica.sync();

        assertThat(replica.rows("SELECT * FROM t")).containsExactly("2 b");
        assertThat(replica.rows("SELECT * FROM dynamic")).containsExactly("2 b");
        assertThat(replica.rows("SELECT * FROM u")).containsExactly("7");
    }

    @Test
    void aJobInAnExplicitBracketClearsItsSinkToo() {
        rig.table();
        Replica replica = new Replica(rig, Databases.H2);
        String control = "cdcsql-control:g?dataSource=#erp&operation=";
        replica.app.routes(routes -> routes.from("direct:job")
                .to(control + "getProcessingRange")
                .to(Replica.source("tables=t&mode=net"))
                .split(routes.body())
                .streaming()
                .to("cdcsql-sink:dw?createTables=true")
                .end()
                .to(control + "markProcessedRange"));
        replica.app.send(control + "markCdcStart&startFrom=earliest&tables=t");
        rig.captured("INSERT INTO t VALUES (1, 'a')");
        replica.app.send("direct:job");
        assertThat(replica.rows("SELECT * FROM t")).containsExactly("1 a");
        gap("DELETE FROM t");

        replica.app.send(RELOAD);
        replica.app.send("direct:job");

        assertThat(replica.rows("SELECT * FROM t")).isEmpty();
        replica.assertIdentical();
    }

    @Test
    void aSpellingThatOnlyTheSourceTakesForAnotherIsExtraAndGoes() {
        rig.table("t", "k nvarchar(9) COLLATE Turkish_CI_AI PRIMARY KEY");
        Replica replica = new Replica(rig, Databases.H2).start("tables=t&mode=net", "createTables=true");
        replica.sync("INSERT INTO t VALUES (N'cafe'), (N'tea')");
        replica.sync("UPDATE t SET k = N'café' WHERE k = N'cafe'");
        replica.jdbc.update("UPDATE t SET k = 'TEA' WHERE k = 'tea'");
        assertThat(replica.validate("&captureTimeout=0").toString())
                .contains("0 missing, 1 extra, 1 differing", "extra {k=cafe}", "differing {k=tea} in k");

        replica.app.send(RELOAD);
        replica.sync();

        assertThat(replica.rows("SELECT k FROM t")).containsExactly("café", "tea");
    }

    private void gap(String... statements) {
        rig.captured(statements);
        rig.idle();
        rig.server()
                .execute("EXEC sys.sp_cdc_cleanup_change_table @capture_instance = N'dbo_t', @low_water_mark = "
                        + rig.maxLsn());
    }
}
