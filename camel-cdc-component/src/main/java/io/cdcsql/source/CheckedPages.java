package io.cdcsql.source;

import static java.util.Objects.requireNonNull;

import io.cdcsql.jdbc.Cursor;
import io.cdcsql.jdbc.Sql;
import io.cdcsql.model.Change;
import io.cdcsql.model.Changes;
import io.cdcsql.model.Lsn;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Rows that are read a page at a time. A page is released only once the capture instance is known to have kept up. */
abstract class CheckedPages implements Changes {
    private final ChangeTables changeTables;
    private final View view;
    private List<Change> current = List.of();
    private int next;
    private boolean ended;

    final Page page;

    CheckedPages(ChangeTables changeTables, View view, long pageBytes) {
        this.changeTables = changeTables;
        this.view = view;
        this.page = new Page(view, pageBytes);
    }

    /** Adds rows to {@link #page}, and says whether more may follow. */
    abstract boolean fill();

    /** The LSN after which the next page depends on the instance. */
    abstract Lsn neededAfter();

    /** Whether the last page has been read. */
    public final boolean hasEnded() {
        return ended;
    }

    /** The next page, which can be empty. */
    public final List<Change> nextPage() {
        List<ChangeTables.Need> needs = List.of(new ChangeTables.Need(view, neededAfter()));
        boolean more = changeTables.guarded(needs, this::fill);
        changeTables.requireKept(needs);
        ended = !more;
        return page.take();
    }

    @Override
    public final @Nullable Change next() {
        while (next == current.size()) {
            current = List.of();
            next = 0;
            if (ended) {
                return null;
            }
            current = nextPage();
        }
        return current.get(next++);
    }

    /** Moves rows from a result into the page until it is full; says whether the result may have more. */
    final boolean fillFrom(Cursor cursor, Sql.Row<Optional<Change>> reader) {
        while (!page.isFull()) {
            Optional<Change> row = cursor.next(reader);
            if (cursor.hasEnded()) {
                return false;
            }
            requireNonNull(row).ifPresent(page::add);
        }
        return true;
    }
}
