package io.cdcsql.source;

import io.cdcsql.model.Change;
import java.util.ArrayList;
import java.util.List;

/** Collects rows up to a limit in rows and one in bytes, and learns how many rows to ask for next time. */
public final class Page {
    /** The heap that the pages of one group take together, as {@link Change#estimatedBytes()} counts it. A load holds one page more. */
    public static final long GROUP_BYTES = 16L << 20;

    /** A cautious first guess, so that the server does not start on gigabytes that would only be cancelled. */
    private static final int FIRST_GUESS_OF_LARGE_VALUE = 16_384;

    private final int pageSize;
    private final long maxBytes;
    private int rowLimit;
    private List<Change> rows = new ArrayList<>();
    private long bytes;

    Page(View view, long maxBytes) {
        this.pageSize = view.selection().pageSize();
        this.maxBytes = maxBytes;
        limitRows(200
                + view.slots().stream()
                        .mapToLong(slot -> slot.column().isLarge() ? FIRST_GUESS_OF_LARGE_VALUE : 48)
                        .sum());
    }

    /** How many more rows to ask the server for. */
    int room() {
        return rowLimit - rows.size();
    }

    boolean isFull() {
        return room() <= 0 || bytes >= maxBytes;
    }

    /** Whether the rest of a result that was limited to {@link #room()} must be left unread. */
    boolean isOverweight() {
        return room() > 0 && bytes >= maxBytes;
    }

    void add(Change row) {
        rows.add(row);
        bytes += row.estimatedBytes();
    }

    List<Change> take() {
        List<Change> taken = rows;
        if (!taken.isEmpty()) {
            // With some slack, since a result that is read to its end is cheaper than one that is cancelled.
            limitRows(bytes / taken.size() * 5 / 4);
        }
        rows = new ArrayList<>();
        bytes = 0;
        return taken;
    }

    private void limitRows(long bytesPerRow) {
        rowLimit = (int) Math.max(1, Math.min(pageSize, maxBytes / bytesPerRow));
    }
}
