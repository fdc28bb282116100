package io.cdcsql.source;

import static java.util.Objects.requireNonNull;

import io.cdcsql.jdbc.Cursor;
import io.cdcsql.jdbc.Database;
import io.cdcsql.model.Change;
import io.cdcsql.model.Lsn;
import io.cdcsql.model.LsnRange;
import io.cdcsql.model.Mode;
import io.cdcsql.model.Novelty;
import io.cdcsql.model.Operation;
import io.cdcsql.model.Origin;
import io.cdcsql.model.Position;
import io.cdcsql.model.TableName;
import io.cdcsql.model.UpdateMask;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every change of one table in a range, in the order of the change table's clustered key.
 *
 * <p>That key also resumes. A page first takes the rest of the transaction that the last one ended in, then what follows
 * it. Each is a plain index seek, however large the transaction.
 */
public final class ChangeScan extends CheckedPages {
    static final String KEY = "c.[__$start_lsn], c.[__$command_id], c.[__$seqval], c.[__$operation]";

    private static final String LATER_TRANSACTIONS = "c.[__$start_lsn] > ? AND c.[__$start_lsn] <= ?";
    private static final String LATER_ROW = "c.[__$seqval] > ? OR (c.[__$seqval] = ? AND c.[__$operation] > ?)";
    private static final String REST_OF_TRANSACTION =
            "c.[__$start_lsn] = ? AND c.[__$command_id] >= ? AND (c.[__$command_id] > ? OR " + LATER_ROW + ")";
    private static final String REST_WITHOUT_COMMAND_ID =
            "c.[__$start_lsn] = ? AND (c.[__$command_id] IS NOT NULL OR " + LATER_ROW + ")";

    private record Row(Origin origin, RowReader.Values values) {}

    private final Database database;
    private final View view;
    private final LsnRange range;
    private final CommitTimes commitTimes;
    private final Novelty novelty;
    private final RowReader reader;
    private @Nullable Position last;
    private @Nullable LocalDateTime commitTime;
    /** An old row that waits for the new one, which can be on the next page. */
    private @Nullable Row before;

    public ChangeScan(
            ChangeTables changeTables,
            View view,
            LsnRange range,
            CommitTimes commitTimes,
            Novelty novelty,
            long pageBytes) {
        super(changeTables, view, pageBytes);
        this.database = changeTables.database();
        this.view = view;
        this.range = range;
        this.commitTimes = commitTimes;
        this.novelty = novelty;
        this.reader = new RowReader(view, view.slots(), 6);
    }

    @Override
    Lsn neededAfter() {
        return last == null ? range.after() : last.lsn().previous();
    }

    @Override
    boolean fill() {
        Position from = last;
        if (from != null && readRestOfTransaction(from)) {
            return true;
        }
        Lsn after = from == null ? range.after() : from.lsn();
        if (page.isFull() || (range.upTo().isAfter(after) && read(LATER_TRANSACTIONS, after, range.upTo()))) {
            return true;
        }
        releaseBefore(null);
        return false;
    }

    private boolean readRestOfTransaction(Position from) {
        int operation = from.operation().code();
        return from.commandId() == Position.NO_COMMAND_ID
                ? read(REST_WITHOUT_COMMAND_ID, from.lsn(), from.seqval(), from.seqval(), operation)
                : read(
                        REST_OF_TRANSACTION,
                        from.lsn(),
                        from.commandId(),
                        from.commandId(),
                        from.seqval(),
                        from.seqval(),
                        operation);
    }

    /** Says whether the condition may hold for more rows than were read. */
    private boolean read(String condition, Object... values) {
        String sql = "SELECT TOP (?) " + KEY + ", c.[__$update_mask], " + reader.selectList() + " FROM "
                + view.instance().changeTable() + " AS c WHERE " + condition
                + (view.selection().mode() == Mode.ALL ? " AND c.[__$operation] <> 3" : "") + " ORDER BY " + KEY;
        int limit = page.room();
        reader.reset();
        int count = 0;
        try (Cursor cursor = database.open(
                sql, Stream.concat(Stream.of(limit), Stream.of(values)).toArray())) {
            for (Row row = cursor.next(this::row); row != null; row = cursor.next(this::row)) {
                count++;
                accept(row);
                if (page.isOverweight()) {
                    return true;
                }
            }
        }
        return count == limit;
    }

    private Row row(ResultSet row) throws SQLException {
        Position position = position(row, view.table());
        if (last == null || !last.lsn().equals(position.lsn())) {
            commitTime = commitTimes.of(position.lsn());
        }
        return new Row(new Origin(position, row.getBytes(5), commitTime), reader.read(row));
    }

    /** Reads the columns of {@link #KEY}, which come first. */
    static Position position(ResultSet row, TableName table) throws SQLException {
        Lsn lsn = Lsn.of(row.getBytes(1));
        int commandId = row.getInt(2);
        if (row.wasNull()) {
            commandId = Position.NO_COMMAND_ID;
        }
        return new Position(lsn, commandId, Lsn.of(row.getBytes(3)), Operation.of(row.getInt(4), table));
    }

    private void accept(Row row) {
        last = row.origin().position();
        releaseBefore(row);
        if (last.operation() == Operation.BEFORE_UPDATE) {
            before = row;
        } else {
            release(row);
        }
    }

    /** The server leaves a large value out of the old row unless it changed, so the new row has it. */
    private void releaseBefore(@Nullable Row following) {
        Row old = before;
        if (old == null) {
            return;
        }
        before = null;
        boolean paired = following != null && following.origin().position().operation() == Operation.UPDATE;
        for (View.Slot slot : view.slots()) {
            if (slot.column().isLarge()
                    && !UpdateMask.changed(
                            old.origin().updateMask(), slot.captured().ordinal())) {
                old.values().cells[slot.index()] =
                        paired ? requireNonNull(following).values().cells[slot.index()] : Change.ABSENT;
            }
        }
        if (paired && old.values().error == null) {
            // The two rows of an update go the same way, to the route or to errorUri.
            old.values().error = requireNonNull(following).values().error;
        }
        release(old);
    }

    private void release(Row row) {
        page.add(reader.finish(row.values(), row.origin().position().operation(), row.origin(), novelty));
    }
}
