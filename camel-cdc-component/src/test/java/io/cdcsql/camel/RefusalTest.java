package io.cdcsql.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.entry;

import io.cdcsql.testing.App;
import io.cdcsql.testing.Databases;
import io.cdcsql.testing.Rig;
import java.util.Map;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A wrong set-up stops the route at its start, says how to fix it, and writes nothing. */
class RefusalTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @BeforeEach
    void table() {
        rig.table();
        rig.server()
                .execute(
                        "CREATE TABLE plain (id int PRIMARY KEY)",
                        "CREATE LOGIN reader WITH PASSWORD = 'Secret-123'",
                        "CREATE USER reader FOR LOGIN reader");
    }

    @AfterEach
    void nothingWasWritten() {
        assertThat(rig.jdbc().queryForList("SELECT name FROM sys.tables WHERE name LIKE 'cdc_states%'"))
                .isEmpty();
    }

    @Test
    void aWrongOptionNamesItselfAndWhatWouldDo() {
        App app = rig.app();
        Map.ofEntries(
                        entry("mode=all", "tables is required"),
                        entry("tables=t&mode=nett", "Use one of: all, allWithOldValues, net"),
                        entry("tables=t&batchSize=0", "batchSize=0 is too low"),
                        entry("tables=t&pageSize=-1", "pageSize=-1 is too low"),
                        entry("tables=t&batchBy=table", "Use one of: size, operation"),
                        entry("tables=t&maxValueBytes=lots", "Write it as 1048576 or 1MiB"),
                        entry("tables=t&onRowError=redirect", "errorUri"),
                        entry("tables=t&startFrom=01/02/2026", "year first"),
                        entry("tables=t&startFrom=0xFFFFFFFF000000000001", "ahead of the newest captured change"),
                        entry("tables=t&startFrom=2001-01-01", "too early"),
                        entry("tables=t&transacted=true", "stateDataSource"),
                        entry("tables=t&snapshotDatabase=nope", "not a snapshot of the source"),
                        entry("tables=t&columns.t=id,nope", "Choose from [id, v]"),
                        entry("tables=t&columns.t=id as v, v", "two columns as v"),
                        entry("tables=t&columns.u=id", "must name exactly one of the tables [dbo.t]"),
                        entry("tables=t&captureInstance.t=nope", "name one of [[dbo_t]]"),
                        entry("tables=t&url=jdbc:h2:mem:x", "must begin with jdbc:sqlserver://"),
                        entry("tables=t&tabels=t", "Unknown parameters=[{tabels=t}]"))
                .forEach((options, message) -> assertThatThrownBy(() -> app.consume("cdcsql:g?" + options))
                        .as(options)
                        .hasStackTraceContaining(message));
    }

    @Test
    void everyWrongTableIsReportedTogether() {
        assertThatThrownBy(() -> rig.app().consume("cdcsql:g?tables=t,nope,plain"))
                .hasMessageContainingAll(
                        "2 things need fixing",
                        "has no table nope",
                        "EXEC sys.sp_cdc_enable_table @source_schema = N'dbo', @source_name = N'plain', @role_name = NULL;");
    }

    @Test
    void cdcSwitchedOffForTheDatabase() {
        rig.server().execute("EXEC sys.sp_cdc_disable_db");
        assertThatThrownBy(() -> rig.app().consume("cdcsql:g?tables=t"))
                .hasStackTraceContaining("EXEC sys.sp_cdc_enable_db");
    }

    @Test
    void aMissingPermissionComesWithItsGrant() {
        String uri = "cdcsql:g?tables=t&url=RAW(" + rig.server().jdbcUrl("reader", "Secret-123") + ")";
        assertThatThrownBy(() -> rig.app().consume(uri))
                .hasMessageContainingAll(
                        "GRANT SELECT ON SCHEMA::cdc TO [reader];",
                        "GRANT SELECT ON t TO [reader];",
                        "GRANT CREATE TABLE",
                        "stateDataSource");
    }

    @Test
    void aWrongPasswordStopsTheRouteAndIsNotShown() {
        Throwable failure = catchThrowable(() ->
                rig.app().consume("cdcsql:g?tables=t&url=RAW(" + rig.server().jdbcUrl("reader", "Wrong-456") + ")"));
        assertThat(failure).hasStackTraceContaining("Check the user name, the password");
        assertThat(Throwables.getStackTrace(failure)).doesNotContain("Wrong-456");
    }

    @Test
    void severalDataSourcesMustBeToldApart() {
        App app = rig.app().bind("dw", Databases.H2.create(rig));
        assertThatThrownBy(() -> app.consume("cdcsql:g?tables=t")).hasStackTraceContaining("several: [dw, erp]");
        assertThatThrownBy(() -> app.consume("cdcsql:g?tables=t&dataSource=#dw"))
                .hasStackTraceContaining("The source is H2");
    }

    @Test
    void aNetModeNeedsAKey() {
        rig.table("heap", "id int");
        assertThatThrownBy(() -> rig.app().consume("cdcsql:g?tables=heap&mode=netWithMerge"))
                .hasMessageContainingAll("dbo.heap has no primary key", "use mode=all");
    }
}
