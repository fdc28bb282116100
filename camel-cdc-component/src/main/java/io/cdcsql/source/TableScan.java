package io.cdcsql.source;

import static java.util.Objects.requireNonNull;

import io.cdcsql.jdbc.Cursor;
import io.cdcsql.jdbc.Database;
import io.cdcsql.model.Change;
import io.cdcsql.model.Lsn;
import io.cdcsql.model.Mode;
import io.cdcsql.model.Names;
import io.cdcsql.model.Novelty;
import io.cdcsql.model.Operation;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a table, for a load. Each page is a short statement that continues after the last key, so no lock is
 * held for long. A table without a usable key is read as one streamed result, which cannot be resumed.
 */
public final class TableScan extends CheckedPages {
    private static final String ESTIMATE =
            "SELECT SUM(p.rows) FROM sys.partitions AS p WHERE p.object_id = OBJECT_ID(?) AND p.index_id IN (0, 1)";

    private final Database database;
    private final View view;
    private final Lsn changesAfter;
    private final String table;
    private final Novelty novelty;
    private final RowReader reader;
    private List<String> lastKey;
    private @Nullable Cursor stream;

    /**
     * Prepares a scan.
     *
     * @param changesAfter the load is of no use unless the changes after this LSN are kept
     * @param snapshot the database snapshot to read, if any
     * @param lastKey where an earlier scan ended; empty to start at the beginning
     */
    public TableScan(
            ChangeTables changeTables,
            View view,
            Lsn changesAfter,
            @Nullable String snapshot,
            List<String> lastKey,
            Novelty novelty) {
        super(changeTables, view, Page.GROUP_BYTES);
        this.database = changeTables.database();
        this.view = view;
        this.changesAfter = changesAfter;
        this.table = (snapshot == null ? "" : Names.quote(snapshot) + ".")
                + view.table().quoted();
        this.novelty = novelty;
        this.lastKey = lastKey;
        this.reader = new RowReader(
                view,
                view.slots().stream().filter(slot -> !slot.captured().dropped()).toList(),
                1);
    }

    public boolean isResumable() {
        return !view.key().isEmpty() && view.schema().key().stream().allMatch(KeyText::supports);
    }

    /** The key of the last row read, for a later scan to continue after. */
    public List<String> lastKey() {
        return lastKey;
    }

    public long estimateRows() {
        return database.one(ESTIMATE, row -> row.getLong(1), view.table().quoted());
    }

    @Override
    Lsn neededAfter() {
        return changesAfter;
    }

    @Override
    boolean fill() {
        if (isResumable()) {
            return fillAfterLastKey();
        }
        if (stream == null) {
            stream = database.open("SELECT " + reader.selectList() + " FROM " + table + " AS c");
        }
        return fillFrom(stream, row -> Optional.of(row(row)));
    }

    @Override
    public void close() {
        if (stream != null) {
            stream.close();
        }
    }

    private boolean fillAfterLastKey() {
        List<Object> parameters = new ArrayList<>(List.of(page.room()));
        String sql = "SELECT TOP (?) " + reader.selectList() + " FROM " + table + " AS c"
                + (lastKey.isEmpty() ? "" : " WHERE " + afterLastKey(0, parameters)) + " ORDER BY "
                + view.key().stream().map(View.Slot::sql).collect(Collectors.joining(", "));
        reader.reset();
        Change last = null;
        try (Cursor cursor = database.open(sql, parameters.toArray())) {
            while (!page.isOverweight()) {
                Change row = cursor.next(this::row);
                if (row == null) {
                    break;
                }
                page.add(row);
                last = row;
            }
        }
        if (last != null) {
            Map<String, @Nullable Object> key = last.key();
            lastKey = view.schema().key().stream()
                    .map(column -> KeyText.of(column, requireNonNull(key.get(column.name()))))
                    .toList();
        }
        return page.isFull();
    }

    /** T-SQL cannot compare rows, so (a, b) > (x, y) is a >= x AND (a > x OR b > y), which still seeks on a. */
    private String afterLastKey(int part, List<Object> parameters) {
        View.Slot slot = view.key().get(part);
        String value = KeyText.placeholder(slot.column());
        Object parameter = KeyText.parameter(slot.column(), lastKey.get(part));
        parameters.add(parameter);
        if (part == lastKey.size() - 1) {
            return slot.sql() + " > " + value;
        }
        parameters.add(parameter);
        return slot.sql() + " >= " + value + " AND (" + slot.sql() + " > " + value + " OR ("
                + afterLastKey(part + 1, parameters) + "))";
    }

    private Change row(ResultSet row) throws SQLException {
        Operation operation = view.selection().mode() == Mode.NET_WITH_MERGE ? Operation.MERGE : Operation.INSERT;
        return reader.finish(reader.read(row), operation, null, novelty);
    }
}
