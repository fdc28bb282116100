package io.cdcsql.test.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each type at its extremes: in its own wire type, and equal in the table and in the change table. */
class TypesContractTest extends ContractTest {
    private static final String CASES = """
            bit ; 1 ; true
            tinyint ; 255 ; 255
            smallint ; -32768 ; -32768
            int ; 2147483647 ; 2147483647
            bigint ; -9223372036854775808 ; -9223372036854775808
            real ; 3.4028234e38 ; 3.4028235E38
            float ; -1.7976931348623157e308 ; -1.7976931348623157E308
            decimal(38,0) ; -99999999999999999999999999999999999999 ; -99999999999999999999999999999999999999
            numeric(28,28) ; 0.0000000000000000000000000001 ; 0.0000000000000000000000000001
            decimal(19,2) ; 99999999999999999.99 ; 99999999999999999.99
            decimal(5,2) ; 1.005 ; 1.01
            money ; -922337203685477.5808 ; -922337203685477.5808
            smallmoney ; -214748.3648 ; -214748.3648
            char(3) ; 'é€x' ; é€x
            varchar(9) ; N'a语' ; a?
            nchar(2) ; N'😀' ; 😀
            nvarchar(4000) ; N'语' ; 语
            varchar(max) ; 'é' ; é
            nvarchar(max) ; N'语' ; 语
            text ; 'é' ; é
            ntext ; N'语' ; 语
            xml ; N'<a>语</a>' ; <a>语</a>
            binary(3) ; 0xFF ; 0xFF0000
            varbinary(3) ; 0x ; 0x
            varbinary(max) ; 0x0080 ; 0x0080
            image ; 0x0080 ; 0x0080
            date ; '0001-01-01' ; 0001-01-01
            date ; '1582-10-10' ; 1582-10-10
            time(7) ; '23:59:59.9999999' ; 23:59:59.999999900
            time(0) ; '12:00:00.5' ; 12:00:01
            datetime ; '9999-12-31T23:59:59.997' ; 9999-12-31T23:59:59.997
            datetime ; '1753-01-01T00:00:00.002' ; 1753-01-01T00:00:00.003
            datetime ; '2024-03-09T23:59:59.999' ; 2024-03-10T00:00
            smalldatetime ; '2079-06-06T23:58:30' ; 2079-06-06T23:59
            datetime2(7) ; '9999-12-31 23:59:59.9999999' ; 9999-12-31T23:59:59.999999900
            datetime2(3) ; '2024-03-10 02:30:00.1235' ; 2024-03-10T02:30:00.124
            datetimeoffset(7) ; '0001-01-10 00:00:00.0000001 +01:00' ; 0001-01-10T00:00:00.000000100+01:00
            datetimeoffset(0) ; '2026-06-01 00:00:00 -14:00' ; 2026-06-01T00:00-14:00
            uniqueidentifier ; '00112233-4455-6677-8899-aabbccddeeff' ; 00112233-4455-6677-8899-AABBCCDDEEFF
            sql_variant ; 7 ; 7
            sql_variant ; N'语' ; 语
            sql_variant ; CAST(1 AS bit) ; true
            sql_variant ; 1.50 ; 1.50
            sql_variant ; CAST(1.5 AS money) ; 1.5000
            sql_variant ; 0x01 ; 0x01
            hierarchyid ; CAST(0x58 AS hierarchyid) ; 0x58
            geometry ; CAST(0x00000000010C000000000000F03F0000000000000040 AS geometry) ; 0x00000000010C000000000000F03F0000000000000040
            geography ; CAST(0xE6100000010C000000000000F03F0000000000000040 AS geography) ; 0xE6100000010C000000000000F03F0000000000000040""";

    @Test
    void everyTypeArrivesExactly() throws SQLException {
        List<List<String>> cases =
                CASES.lines().map(line -> List.of(line.split(" ; "))).toList();
        List<String> names =
                IntStream.range(0, cases.size()).mapToObj(i -> "c" + i).toList();
        captured(
                "t",
                "id int PRIMARY KEY"
                        + IntStream.range(0, cases.size())
                                .mapToObj(i -> ", c" + i + " " + cases.get(i).get(0))
                                .collect(Collectors.joining()));
        sql.run(
                "INSERT t VALUES (1"
                        + cases.stream().map(row -> ", " + row.get(1)).collect(Collectors.joining()) + ")",
                "INSERT t (id) VALUES (2)");
        awaitCapture();
        for (String table : List.of("t", "cdc.dbo_t_CT")) {
            String select = "SELECT " + String.join(", ", names) + " FROM " + table + " ORDER BY id";
            List<String> rows = sql.rows(select);
            assertThat(rows.get(0).split("\\|"))
                    .containsExactlyElementsOf(
                            cases.stream().map(row -> row.get(2)).toList());
            assertThat(rows.get(1).split("\\|")).containsOnly("null");
            try (Statement statement = sql.connection().createStatement();
                    ResultSet result = statement.executeQuery(select)) {
                for (int i = 0; i < cases.size(); i++) {
                    assertThat(result.getMetaData().getColumnTypeName(i + 1))
                            .isEqualTo(cases.get(i).get(0).replaceFirst("\\(.*", ""));
                }
            }
        }
    }

    @Test
    void parametersKeepTheirValues() {
        UUID guid = UUID.fromString("00112233-4455-6677-8899-aabbccddeeff");
        assertThat(sql.value(
                        "SELECT ?, ?, ?, ?, ?, ?, ?, ?",
                        true,
                        (short) -2,
                        Long.MIN_VALUE,
                        1.5f,
                        -2.5,
                        new BigDecimal("-12345678901234567890.123"),
                        guid,
                        new byte[0]))
                .isEqualTo(
                        "true|-2|-9223372036854775808|1.5|-2.5|-12345678901234567890.123|00112233-4455-6677-8899-AABBCCDDEEFF|0x");
        assertThat(sql.value(
                        "SELECT ?, ?, ?",
                        LocalDate.of(2024, 2, 29),
                        LocalDateTime.parse("2024-06-10T02:30:00.1234567"),
                        OffsetDateTime.parse("2024-03-10T02:30:00.1234567+05:45")))
                .isEqualTo("2024-02-29|2024-06-10T02:30:00.123456700|2024-03-10T02:30:00.123456700+05:45");
    }

    @Test
    void aRowversionRisesAndIsCapturedAsBinary() {
        captured("t", "id int PRIMARY KEY, v int, stamp rowversion");
        sql.run("INSERT t (id) VALUES (1)", "UPDATE t SET v = 1");
        List<String> stamps = changes("t", "stamp");
        assertThat(stamps.get(2)).isGreaterThan(stamps.get(0)).isEqualTo(sql.value("SELECT stamp FROM t"));
        assertThat(
                        sql.value(
                                "SELECT TYPE_NAME(user_type_id) FROM sys.columns WHERE object_id = OBJECT_ID('cdc.dbo_t_CT') AND name = 'stamp'"))
                .isEqualTo("binary");
    }

    @Test
    void guidsSortByTheirLastGroupFirst() {
        List<String> guids = Stream.of(
                        "01000000-0000-0000-0000-000000000000",
                        "00000001-0000-0000-0000-000000000000",
                        "00000000-0001-0000-0000-000000000000",
                        "00000000-0000-0000-0100-000000000000",
                        "00000000-0000-0000-0000-000000000001",
                        "00000000-0000-0000-0000-800000000000")
                .toList();
        sql.run("CREATE TABLE t (id uniqueidentifier PRIMARY KEY)");
        guids.forEach(guid -> sql.rows("INSERT t VALUES (?)", guid));
        assertThat(sql.rows("SELECT id FROM t ORDER BY id")).isEqualTo(guids);
    }

    @Test
    void textIgnoresCaseAndTrailingSpacesButNotAccents() {
        sql.run(
                "CREATE TABLE t (v nvarchar(5))",
                "INSERT t VALUES (N'b'), (N'a'), (N'A  '), (N'á'), (NULL), (N'_'), (N'1')");
        assertThat(sql.rows("SELECT LOWER(RTRIM(v)), COUNT(*) FROM t GROUP BY v ORDER BY v"))
                .containsExactly("null|1", "_|1", "1|1", "a|2", "á|1", "b|1");
        assertThat(sql.value("SELECT COUNT(*) FROM t WHERE v = N'a' COLLATE Latin1_General_BIN2"))
                .isEqualTo("1");
    }
}
