package io.cdcsql.source;

import java.sql.Date;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.Locale;
import java.util.TimeZone;
import java.util.UUID;
import microsoft.sql.DateTimeOffset;
import microsoft.sql.Vector;
import org.jspecify.annotations.Nullable;

/** Reads a column of one SQL Server type as the Java value that a change holds. */
@FunctionalInterface
interface ValueReader {
    @Nullable
    Object read(ResultSet row, int column) throws SQLException;

    /** Plain {@code getObject} would pass dates and times through the JVM's zone. */
    static ValueReader of(String type) {
        return switch (type) {
            case "date" -> as(LocalDate.class);
            case "time" -> as(LocalTime.class);
            case "datetime", "datetime2", "smalldatetime" -> as(LocalDateTime.class);
            case "datetimeoffset" -> as(OffsetDateTime.class);
            case "uniqueidentifier" -> as(UUID.class);
            case "vector" -> ValueReader::vector;
            case "sql_variant" -> ValueReader::variant;
            default -> ResultSet::getObject;
        };
    }

    private static ValueReader as(Class<?> type) {
        return (row, column) -> row.getObject(column, type);
    }

    /** As a JSON array with every digit; the server's own text form rounds. */
    private static @Nullable Object vector(ResultSet row, int column) throws SQLException {
        Vector vector = row.getObject(column, Vector.class);
        return vector == null || vector.getData() == null
                ? null
                : Arrays.toString(vector.getData()).replace(" ", "");
    }

    /** The driver gives no java.time value for a variant, so it is asked again in a zone without daylight saving. */
    private static @Nullable Object variant(ResultSet row, int column) throws SQLException {
        Object value = row.getObject(column);
        if (value instanceof Timestamp || value instanceof Time) {
            Timestamp stamp = row.getTimestamp(column, utc());
            LocalDateTime time = fields(stamp).withNano(stamp.getNanos());
            return value instanceof Time ? time.toLocalTime() : time;
        }
        if (value instanceof Date) {
            return fields(row.getDate(column, utc())).toLocalDate();
        }
        return value instanceof DateTimeOffset offset ? offset.getOffsetDateTime() : value;
    }

    /** Through the driver's own kind of calendar, which is Julian before 1582. */
    private static LocalDateTime fields(java.util.Date instant) {
        Calendar calendar = utc();
        calendar.setTime(instant);
        return LocalDateTime.of(
                calendar.get(Calendar.YEAR),
                calendar.get(Calendar.MONTH) + 1,
                calendar.get(Calendar.DAY_OF_MONTH),
                calendar.get(Calendar.HOUR_OF_DAY),
                calendar.get(Calendar.MINUTE),
                calendar.get(Calendar.SECOND));
    }

    private static Calendar utc() {
        return new GregorianCalendar(TimeZone.getTimeZone(ZoneOffset.UTC), Locale.ROOT);
    }
}
