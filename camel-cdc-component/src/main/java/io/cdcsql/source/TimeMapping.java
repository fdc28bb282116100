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
    private static final int STEPS_AT_ONCE = 25_000;
    private static final DateTimeFormatter DATETIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS", Locale.ROOT);
    private static final String TIME_STEPS = """
            SELECT TOP (?) t.start_lsn, t.tran_end_time FROM (SELECT start_lsn, tran_end_time, \
            LAG(tran_end_time) OVER (ORDER BY start_lsn) AS earlier FROM cdc.lsn_time_mapping \
            WHERE start_lsn > ? AND start_lsn <= ?) AS t \
            WHERE t.earlier IS NULL OR t.earlier <> t.tran_end_time ORDER BY t.start_lsn""";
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

    /** The commit times of a range, or of as much of it as fits in memory. */
    public CommitTimes commitTimes(LsnRange range) {
        List<Commit> steps = database.list(
                TIME_STEPS,
                row -> new Commit(Lsn.of(row.getBytes(1)), requireNonNull(Sql.time(row, 2))),
                STEPS_AT_ONCE,
                range.after(),
                range.upTo());
        return new CommitTimes(
                steps,
                steps.size() < STEPS_AT_ONCE
                        ? range.upTo()
                        : steps.get(steps.size() - 1).lsn());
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
