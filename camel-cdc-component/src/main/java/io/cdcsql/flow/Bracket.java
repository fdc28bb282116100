package io.cdcsql.flow;

import io.cdcsql.model.Changes;
import io.cdcsql.model.LsnRange;
import io.cdcsql.model.TableName;
import io.cdcsql.source.Catalog;
import io.cdcsql.source.GroupTable;
import io.cdcsql.source.Selection;
import io.cdcsql.source.View;
import io.cdcsql.source.Watermark;
import io.cdcsql.state.GroupState;
import io.cdcsql.state.Load;
import io.cdcsql.state.Member;
import io.cdcsql.state.Phase;
import io.cdcsql.state.Stored;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A load or a range between the two control operations that enclose it. Any number of readers can draw on it, as the
 * CDC Sources of one SSIS package do, and together they say which tables the group has. The caller closes it only
 * once all that they read has been processed.
 */
public final class Bracket {
    /** The state after the closing operation, and what was completed. */
    public record Closed(Stored stored, Summary summary) {}

    private final Group group;
    private final boolean repeat;
    private final Tally tally = new Tally();
    private final Set<TableName> read = new HashSet<>();
    private final Set<TableName> loaded = new HashSet<>();

    private final List<Replaced> replaced = new ArrayList<>();
    private Stored stored;

    Bracket(Group group, Stored stored, boolean repeat) {
        this.group = group;
        this.stored = stored;
        this.repeat = repeat;
    }

    public synchronized Stored stored() {
        return stored;
    }

    /** In ILSTART the load. Otherwise the range's changes, and then the rows of any table whose load is due. */
    public synchronized Changes read(Selection selection, @Nullable String snapshotDatabase) {
        boolean loading = stored.state().phase() == Phase.ILSTART;
        if (!loading) {
            stored.state().cdc().range();
        }
        // A job runs rarely, and a permission or a name may have changed since the last time.
        group.source.forgetCatalog();
        Watermark watermark = group.observe(stored.state());
        Catalog catalog = group.source.catalog();
        Membership.requireNoneVanished(stored.state().roster(), selection, catalog);
        List<GroupTable> tables = selection.resolve(catalog);
        selection.warnings(catalog, tables).forEach(LoggerFactory.getLogger(Bracket.class)::warn);
        // Stored before any row goes out: a load that fails must keep its start.
        stored = group.saveIfChanged(stored, Membership.admit(stored.state(), tables, watermark, !repeat));
        GroupState state = stored.state();
        boolean again = repeat || tables.stream().map(GroupTable::name).anyMatch(read::contains);

        List<Changes> parts = new ArrayList<>();
        if (!loading) {
            parts.add(RangeReader.open(group.source, state, tables, selection.mode(), again));
        }
        for (GroupTable table : tables) {
            read.add(table.name());
            Member member = state.roster().member(table.name());
            Load due = member.load();
            if (due != null && due.replaces()) {
                View view = table.viewAfter(member.needsAfter(state.cdc().position()), member.instanceId());
                replaced.add(new Replaced(group.name, group.source, view.schema()));
            }
            if (loading || due != null) {
                loaded.add(table.name());
                // From the first row, since a job may empty its destination before it loads.
                Load load = again || due == null ? Load.AGAIN : due.restarted();
                parts.add(Changes.lazily(() -> new TableLoad(group.source, state, table, load, snapshotDatabase)));
            }
        }

        return tally.counting(Changes.concat(parts.iterator()));
    }

    /** The tables that were loaded in place of rows which may be out of date. */
    public synchronized List<Replaced> replaced() {
        return List.copyOf(replaced);
    }

    public synchronized Closed markInitialLoadEnd(Selection selection) {

        GroupState ended = group.starts.endLoad(settled(), selection);
        stored = group.save(stored, ended);
        return new Closed(stored, tally.ofLoad(group.name, ended.cdc().position()));
    }

    public synchronized Closed markProcessedRange() {

        GroupState closed = group.ranges.close(settled());
        LsnRange range = stored.state().cdc().range();
        stored = group.save(stored, loaded.isEmpty() ? closed : group.starts.endLateLoad(closed, loaded));
        return new Closed(stored, tally.ofRange(group.name, range));
    }

    /** A table that no reader took has missed this run, and so has left the group. */
    private GroupState settled() {
        GroupState state = stored.state();
        return read.isEmpty() ? state : state.with(state.roster().settledOn(read));
    }
}
