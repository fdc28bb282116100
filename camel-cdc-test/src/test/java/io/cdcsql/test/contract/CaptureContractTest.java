package io.cdcsql.test.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcsql.test.Sql;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Capture, its functions and its procedures, as documented or observed. */
class CaptureContractTest extends ContractTest {
    @Test
    void changesAreInCommitOrderAndRollbacksLeaveNone() {
        captured("t", "id int PRIMARY KEY");
        Sql slow = connect();
        slow.run("BEGIN TRAN INSERT t VALUES (1) SAVE TRAN s INSERT t VALUES (8) ROLLBACK TRAN s");
        sql.run("INSERT t VALUES (2)", "BEGIN TRAN INSERT t VALUES (9) ROLLBACK");
        slow.run("COMMIT");
        assertThat(changes("t", "id")).containsExactly("2", "1");
        assertThat(sql.rows("SELECT id FROM cdc.dbo_t_CT ORDER BY __$seqval")).containsExactly("1", "2");
    }

    @Test
    void aDeferredUpdateIsAllDeletesThenAllInsertsWithSeqvalRunningBackwards() {
        sql.run("CREATE TABLE t (id int PRIMARY KEY, v varchar(9) UNIQUE)", "INSERT t VALUES (1, 'a'), (2, 'b')");
        sql.enable("t");
        sql.run("UPDATE t SET v = v + 'x'");
        assertThat(changes("t", "__$operation, __$command_id")).containsExactly("1|1", "1|2", "2|3", "2|4");
        List<String> seqvals = changes("t", "__$seqval");
        assertThat(seqvals.get(2)).isLessThan(seqvals.get(1));
        assertThat(sql.rows("SELECT __$operation, v FROM " + function("net", "t", "all")))
                .containsExactlyInAnyOrder("4|ax", "4|bx");
    }

    @Test
    void keysCanShiftOntoEachOther() {
        captured("t", "id int PRIMARY KEY, v char(1)");
        sql.run("INSERT t VALUES (1, 'a'), (2, 'b')", "UPDATE t SET id = id + 1");
        awaitCapture();
        assertThat(sql.rows("SELECT id, v FROM " + function("net", "t", "all")))
                .containsExactlyInAnyOrder("2|a", "3|b");
    }

    @Test
    void aNetMaskJoinsTheMasksOfAnUpdatedKey() {
        sql.run("CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int)", "INSERT t VALUES (1, 0, 0, 0)");
        sql.enable("t");
        sql.run("UPDATE t SET a = 1", "UPDATE t SET c = 1", "UPDATE t SET a = 0", "INSERT t (id) VALUES (2)");
        awaitCapture();
        assertThat(sql.rows(
                        "SELECT __$operation, __$update_mask, sys.fn_cdc_is_bit_set(sys.fn_cdc_get_column_ordinal('dbo_t', 'c'), __$update_mask) FROM "
                                + function("net", "t", "all with mask") + " WHERE id = 1"))
                .containsExactly("4|0x0A|true");
        assertThat(sql.value("SELECT __$update_mask FROM " + function("net", "t", "all with mask") + " WHERE id = 2"))
                .isEqualTo("null");
    }

    @Test
    void computedColumnsAreNullAndCascadesAreCaptured() {
        captured("p", "id int PRIMARY KEY, twice AS id * 2");
        captured("c", "id int PRIMARY KEY, p int REFERENCES p ON DELETE CASCADE");
        sql.run("INSERT p VALUES (4)", "INSERT c VALUES (1, 4)");
        assertThat(sql.value("SELECT twice FROM p")).isEqualTo("8");
        sql.run("DELETE p");
        assertThat(changes("p", "__$operation, twice")).containsExactly("2|null", "1|null");
        assertThat(changes("c", "__$operation, p")).containsExactly("2|4", "1|4");
    }

    @Test
    void aColumnDroppedAndAddedAgainIsAnotherColumn() {
        captured("t", "id int PRIMARY KEY, v int");
        sql.run("ALTER TABLE t DROP COLUMN v", "ALTER TABLE t ADD v int", "INSERT t VALUES (1, 5)");
        assertThat(changes("t", "v")).containsExactly("null");
        assertThat(sql.value("SELECT column_id FROM sys.columns WHERE object_id = OBJECT_ID('t') AND name = 'v'"))
                .isEqualTo("3");
    }

    @Test
    void aRenamedTableKeepsItsInstance() {
        captured("t", "id int PRIMARY KEY");
        assertThat(sql.error("EXEC sp_rename 'dbo.t.id', 'k', 'COLUMN'")).isEqualTo(4928);
        assertThat(sql.error("TRUNCATE TABLE t")).isEqualTo(4711);
        sql.run("EXEC sp_rename 'dbo.t', 'u'", "INSERT u VALUES (1)");
        assertThat(changes("t", "id")).containsExactly("1");
        assertThat(sql.value("EXEC sys.sp_cdc_help_change_data_capture N'dbo', N'u'"))
                .startsWith("dbo|u|dbo_t|")
                .endsWith("|[id]|[id]");
    }

    @Test
    void anyLegalNameWorks() {
        sql.run("CREATE TABLE [A B$C ['1']]] ([my col#b] int PRIMARY KEY, [order] int)");
        sql.enable("A B$C ['1']");
        sql.run("INSERT [A B$C ['1']]] VALUES (1, 2)");
        awaitCapture();
        assertThat(sql.value("SELECT [my col#b], [order] FROM cdc.[dbo_A B$C ['1']]_CT]"))
                .isEqualTo("1|2");
        assertThat(sql.value("SELECT OBJECT_NAME(OBJECT_ID(?))", "[dbo].[A B$C ['1']]]"))
                .isEqualTo("A B$C ['1']");
    }

    @Test
    void enablingIsRefusedWithTheServersNumbers() {
        sql.run("CREATE TABLE heap (v int)");
        assertThat(sql.error(Sql.enabling("heap", "@supports_net_changes = 1"))).isEqualTo(22939);
        assertThat(sql.error(Sql.enabling("heap", "@capture_instance = N'" + "x".repeat(101) + "'")))
                .isEqualTo(22927);
        assertThat(sql.error("EXEC sys.sp_cdc_enable_table N'dbo', N'heap'")).isEqualTo(201);
        assertThat(connectAs("visitor").error(Sql.enabling("heap"))).isEqualTo(22904);
        sql.run("EXEC sys.sp_cdc_disable_db");
        assertThat(sql.error(Sql.enabling("heap"))).isEqualTo(22901);
        assertThat(sql.error("SELECT sys.fn_cdc_get_max_lsn()")).isEqualTo(208);
    }

    @Test
    void aLowWaterMarkMustBeACommit() {
        captured("t", "id int PRIMARY KEY");
        sql.run("INSERT t VALUES (1)");
        assertThat(sql.error("EXEC sys.sp_cdc_cleanup_change_table N'dbo_t', "
                        + changes("t", "__$seqval").get(0)))
                .isEqualTo(22964);
    }

    @Test
    void permissionsDecideWhatAUserSeesAndReads() {
        captured("t", "id int PRIMARY KEY");
        awaitCapture();
        Sql reader = connectAs("reader");
        assertThat(reader.rows("SELECT name FROM sys.tables WHERE name = 't'")).isEmpty();
        assertThat(reader.value("SELECT sys.fn_cdc_get_min_lsn('dbo_t'), OBJECT_ID('t')"))
                .isEqualTo("0x00000000000000000000|null");
        assertThat(reader.error("SELECT * FROM t")).isEqualTo(229);
        assertThat(reader.error("CREATE TABLE mine (id int)")).isEqualTo(262);
        sql.run("GRANT SELECT ON dbo.t TO reader");
        assertThat(reader.value("SELECT COUNT(*) FROM " + function("all", "t", "all")))
                .isEqualTo("0");
        assertThat(reader.error("SELECT * FROM cdc.dbo_t_CT")).isEqualTo(229);
        sql.run("GRANT SELECT ON SCHEMA::cdc TO reader", "GRANT VIEW DATABASE STATE TO reader");
        assertThat(
                        reader.value(
                                "SELECT HAS_PERMS_BY_NAME('cdc', 'SCHEMA', 'SELECT'), HAS_PERMS_BY_NAME('dbo.t', 'OBJECT', 'INSERT'), IS_MEMBER('db_owner')"))
                .isEqualTo("1|0|0");
        assertThat(reader.rows("SELECT scan_phase FROM sys.dm_cdc_log_scan_sessions"))
                .contains("Aggregate");
        sql.run("ALTER ROLE db_datareader ADD MEMBER reader", "DENY SELECT ON cdc.dbo_t_CT TO reader");
        assertThat(reader.error("SELECT * FROM cdc.dbo_t_CT")).isEqualTo(229);
    }

    @Test
    void theCatalogDescribesKeysAndColumns() {
        sql.run(
                "CREATE TABLE p (a int, b nvarchar(7), CONSTRAINT pk PRIMARY KEY (b, a))",
                "CREATE TABLE c (a int, b nvarchar(7), m decimal(9,2), CONSTRAINT fk FOREIGN KEY (b, a) REFERENCES p)",
                "INSERT p VALUES (1, 'x')");
        assertThat(sql.rows("""
                SELECT c.name, TYPE_NAME(c.user_type_id), c.max_length, c.is_nullable
                FROM sys.indexes i JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
                JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
                WHERE i.is_primary_key = 1 AND i.object_id = OBJECT_ID('p') ORDER BY k.key_ordinal""")).containsExactly("b|nvarchar|14|false", "a|int|4|false");
        assertThat(
                        sql.value(
                                "SELECT name, OBJECT_NAME(referenced_object_id), is_disabled FROM sys.foreign_keys WHERE parent_object_id = OBJECT_ID('c')"))
                .isEqualTo("fk|p|false");
        assertThat(sql.value("SELECT SUM(rows) FROM sys.partitions WHERE object_id = OBJECT_ID('p') AND index_id < 2"))
                .isEqualTo("1");
    }

    @Test
    void collationsDecideWhichNamesAreTheSame() {
        Sql sensitive = createDatabase(database + "-cs", "COLLATE Latin1_General_CS_AS");
        sensitive.run("CREATE TABLE Item (a int)", "CREATE TABLE item (b int)");
        assertThat(sensitive.rows("SELECT name FROM sys.tables WHERE is_ms_shipped = 0 ORDER BY name"))
                .containsExactly("item", "Item");
        assertThat(sensitive.error("SELECT name FROM sys.TABLES")).isEqualTo(208);
        Sql turkish = createDatabase(database + "-tr", "COLLATE Turkish_CI_AS");
        turkish.run("CREATE TABLE Item (v varchar(5))", "INSERT ıtem VALUES ('ğİ')");
        assertThat(turkish.error("SELECT * FROM item")).isEqualTo(208);
        assertThat(turkish.value("SELECT v FROM ITEM WHERE v = N'Ği'")).isEqualTo("ğİ");
    }
}
