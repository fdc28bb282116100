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
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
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
    private final Set<Selection> selections = new HashSet<>();
    private final Map<TableName, List<String>> columns = new HashMap<>();
    private final Map<TableName, Load> loads = new HashMap<>();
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
        GroupState state = Membership.admit(stored.state(), tables, watermark, !repeat);
        boolean again = !selections.add(selection) || repeat;

        List<Changes> parts = new ArrayList<>();
        if (!loading) {
            parts.add(RangeReader.open(group.source, state, tables, selection.mode(), again));
        }
        Map<TableName, Member> begun = new HashMap<>();
        for (GroupTable table : tables) {
            View view = Membership.view(state, table);
            columns.merge(
                    table.name(),
                    view.columnIds(),
                    (some, more) -> Stream.concat(some.stream(), more.stream())
                            .distinct()
                            .toList());
            Member member = state.roster().member(table.name());
            Load due = member.load();
            if (loading || due != null) {
                // From the first row, since a job may empty its destination before it loads.
                Load first = loads.computeIfAbsent(table.name(), name -> due == null ? Load.AGAIN : due.restarted());
                Load load = again ? first.begun(0) : first;
                parts.add(Changes.lazily(() -> new TableLoad(group.source, state, table, load, snapshotDatabase)));
                begun.put(table.name(), member.withLoad(first.begun(0)));
                if (first.replaces()) {
                    replaced.add(new Replaced(group.name, group.source, view.schema()));
                }
            }
        }
        // Before any row goes out: a load that fails must keep its start, and flag its rows the next time.
        stored = group.saveIfChanged(stored, state.with(state.roster().with(begun)));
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
        stored = group.save(stored, loads.isEmpty() ? closed : group.starts.endLateLoad(closed, loads.keySet()));
        return new Closed(stored, tally.ofRange(group.name, range));
    }

    /** A table that no reader took has missed this run, and so has left the group. */
    private GroupState settled() {
        GroupState state = stored.state();
        return columns.isEmpty() ? state : Membership.settle(state, columns);
    }
}
