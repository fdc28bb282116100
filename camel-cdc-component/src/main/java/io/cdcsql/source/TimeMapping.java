package io.cdcsql.source;

import static java.util.Objects.requireNonNull;

import io.cdcsql.jdbc.Database;
import io.cdcsql.jdbc.Sql;
import io.cdcsql.model.Commit;
import io.cdcsql.model.Fence;
import io.cdcsql.model.Lsn;
import io.cdcsql.model.LsnRange;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Questions to {@code cdc.lsn_time_mapping}, the list of captured transactions. */
public final class TimeMapping {
    private static final DateTimeFormatter DATETIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS", Locale.ROOT);
    private static final String ENTRIES = """
            SELECT TOP (?) start_lsn, tran_end_time FROM cdc.lsn_time_mapping \
            WHERE start_lsn > ? AND start_lsn <= ? ORDER BY start_lsn""";
    private static final String END_OF_FIRST = """
            SELECT COUNT(*), MAX(t.start_lsn) FROM (SELECT TOP (?) start_lsn FROM cdc.lsn_time_mapping \
            WHERE start_lsn > ? AND start_lsn <= ? ORDER BY start_lsn) AS t""";
    private static final String FIRST_PAST_FENCE = """
            SELECT TOP (1) start_lsn FROM cdc.lsn_time_mapping WHERE start_lsn > ? \
            AND (tran_end_time > CAST(? AS datetime) OR tran_end_time < CAST(? AS datetime)) ORDER BY start_lsn""";
    private static final String LAST_BELOW =
            "SELECT TOP (1) start_lsn FROM cdc.lsn_time_mapping WHERE start_lsn < ? ORDER BY start_lsn DESC";

    private final Database database;

    TimeMapping(Database database) {
        this.database = database;
    }

    public List<Commit> entries(LsnRange range, int limit) {
        return database.list(
                ENTRIES,
                row -> new Commit(Lsn.of(row.getBytes(1)), requireNonNull(Sql.time(row, 2))),
                limit,
                range.after(),
                range.upTo());
    }

    /** The range, cut short if it holds more than so many transactions. */
    public LsnRange limit(LsnRange range, int transactions) {
        return database.one(
                END_OF_FIRST,
                row -> row.getInt(1) < transactions ? range : new LsnRange(range.after(), Lsn.of(row.getBytes(2))),
                transactions,
                range.after(),
                range.upTo());
    }

    /** Empty until capture has passed the fence. */
    public Optional<Lsn> firstPast(Fence fence) {
        return first(
                FIRST_PAST_FENCE, fence.after(), DATETIME.format(fence.time()), DATETIME.format(fence.clockSetBack()));
    }

    public Optional<Lsn> lastBelow(Lsn lsn) {
        return first(LAST_BELOW, lsn);
    }

    private Optional<Lsn> first(String sql, Object... parameters) {
        return database.list(sql, row -> Lsn.of(row.getBytes(1)), parameters).stream()
                .findFirst();
    }
}
