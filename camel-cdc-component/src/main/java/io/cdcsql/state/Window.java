package io.cdcsql.state;

import io.cdcsql.model.Fence;
import io.cdcsql.model.Lsn;
import io.cdcsql.model.TableName;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What sets the next changes apart from ordinary ones.
 *
 * @param skipUntil changes before this fence are not wanted
 * @param loadEnd changes before this fence may overlap a load
 * @param overlapping the tables of that load; empty for all
 * @param replayUntil the position was rewound from here, so changes up to it are repeats
 */
public record Window(
        @Nullable Fence skipUntil,
        @Nullable Fence loadEnd,
        Set<TableName> overlapping,
        @Nullable Lsn replayUntil) {
    public static final Window PLAIN = new Window(null, null, Set.of(), null);

    /** Whether a change after this position can be a repeat from before a rewind. */
    public boolean replaysAfter(Lsn position) {
        return replayUntil != null && replayUntil.isAfter(position);
    }

    public Window withSkipUntil(@Nullable Fence fence) {
        return new Window(fence, loadEnd, overlapping, replayUntil);
    }

    public Window withLoadEnd(@Nullable Fence fence, Set<TableName> tables) {
        return new Window(skipUntil, fence, tables, replayUntil);
    }

    public Window withReplayUntil(@Nullable Lsn lsn) {
        return new Window(skipUntil, loadEnd, overlapping, lsn);
    }
}
