package io.cdcsql.test;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** A connection for tests, which shows each row as its values joined by bars. */
public final class Sql implements AutoCloseable {
    private final Connection connection;

    public Sql(String url) {
        try {
            connection = DriverManager.getConnection(url);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public Connection connection() {
        return connection;
    }

    public void run(String... batches) {
        for (String batch : batches) {
            rows(batch);
        }
    }

    /** The rows of all results of the batch. */
    public List<String> rows(String sql, Object... parameters) {
        try {
            return query(sql, parameters);
        } catch (SQLException e) {
            throw new IllegalStateException("Error " + e.getErrorCode() + " in " + sql + ": " + e.getMessage(), e);
        }
    }

    public String value(String sql, Object... parameters) {
        List<String> rows = rows(sql, parameters);
        assertThat(rows).as(sql).hasSize(1);
        return rows.get(0);
    }

    /** The number of the error that the batch raises, or 0. */
    public int error(String sql, Object... parameters) {
        try {
            query(sql, parameters);
            return 0;
        } catch (SQLException e) {
            return e.getErrorCode();
        }
    }

    /** Switches CDC on for a table of schema dbo, with any further arguments. */
    public void enable(String table, String... arguments) {
        run(enabling(table, arguments));
    }

    public static String enabling(String table, String... arguments) {
        return "EXEC sys.sp_cdc_enable_table @source_schema = N'dbo', @source_name = N'" + table.replace("'", "''")
                + "', @role_name = NULL"
                + Arrays.stream(arguments).map(argument -> ", " + argument).collect(Collectors.joining());
    }

    private List<String> query(String sql, Object... parameters) throws SQLException {
        if (parameters.length == 0) {
            try (Statement statement = connection.createStatement()) {
                return collect(statement, statement.execute(sql));
            }
        }
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setObject(i + 1, parameters[i]);
            }
            return collect(statement, statement.execute());
        }
    }

    private static List<String> collect(Statement statement, boolean first) throws SQLException {
        List<String> lines = new ArrayList<>();
        for (boolean isRows = first; isRows || statement.getUpdateCount() != -1; isRows = statement.getMoreResults()) {
            ResultSet rows = isRows ? statement.getResultSet() : null;
            while (rows != null && rows.next()) {
                StringJoiner line = new StringJoiner("|");
                for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                    line.add(show(rows, i));
                }
                lines.add(line.toString());
            }
        }
        return lines;
    }

    private static String show(ResultSet rows, int column) throws SQLException {
        Object value = switch (rows.getMetaData().getColumnTypeName(column)) {
            case "date" -> rows.getObject(column, LocalDate.class);
            case "time" -> rows.getObject(column, LocalTime.class);
            case "datetime", "datetime2", "smalldatetime" -> rows.getObject(column, LocalDateTime.class);
            case "datetimeoffset" -> rows.getObject(column, OffsetDateTime.class);
            default -> rows.getObject(column);
        };
        if (value instanceof BigDecimal number) {
            return number.toPlainString();
        }
        return value instanceof byte[] bytes
                ? "0x" + HexFormat.of().withUpperCase().formatHex(bytes)
                : String.valueOf(value);
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
