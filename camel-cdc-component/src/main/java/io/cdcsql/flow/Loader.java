package io.cdcsql.flow;

import io.cdcsql.model.Changes;
import io.cdcsql.model.TableName;
import io.cdcsql.source.GroupTable;
import io.cdcsql.source.Selection;
import io.cdcsql.state.GroupState;
import io.cdcsql.state.Load;
import io.cdcsql.state.Phase;
import io.cdcsql.state.Stored;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A consumer's loads: one table after another, parents first, with the progress stored after each page. */
final class Loader {
    private final Group group;
    private final @Nullable String snapshotDatabase;
    private final Executor readAhead;
    private Tally tally = new Tally();
    private @Nullable TableLoad current;
    /** The scan goes on only from the very state that its last page left. */
    private @Nullable Long currentRevision;

    Loader(Group group, @Nullable String snapshotDatabase, Executor readAhead) {
        this.readAhead = readAhead;
        this.group = group;
        this.snapshotDatabase = snapshotDatabase;
    }

    Work nextPage(Stored stored, GroupTable table, Load load) {
        TableLoad run = current;
        if (run != null && run.table().equals(table.name()) && Objects.equals(currentRevision, stored.revision())) {
            return new PageWork(stored, run, load, false);
        }
        abandon();
        run = new TableLoad(group.source, stored.state(), table, load, snapshotDatabase);
        current = run;
        Load begun = load.begun(run.estimate());
        return new PageWork(
                group.saveIfChanged(stored, with(stored.state(), run.table(), begun)), run, begun, load.attempted());
    }

    /** Ends an initial load that has no table left. */
    GroupState end(GroupState state) {
        return group.starts.endLoad(state, Selection.of(List.of(), Map.of()));
    }

    void abandon() {
        if (current != null) {
            current.close();
        }
        current = null;
    }

    private static GroupState with(GroupState state, TableName table, @Nullable Load load) {
        return state.with(
                state.roster().with(Map.of(table, state.roster().member(table).withLoad(load))));
    }

    private final class PageWork implements Work {
        private final Stored stored;
        private final TableLoad run;
        private final Load load;
        private final boolean retry;
        private final Tally pageTally = new Tally();
        private final Changes changes;
        /** Null for a table with no key to resume from, which is one piece of work as a whole. */
        private final TableLoad.@Nullable LoadPage page;

        PageWork(Stored stored, TableLoad run, Load load, boolean retry) {
            this.stored = stored;
            this.run = run;
            this.load = load;
            this.retry = retry;
            currentRevision = null;
            page = run.isResumable() ? run.nextPage(readAhead) : null;
            changes = pageTally.counting(page == null ? run : Changes.of(page.rows()));
        }

        private boolean endsTable() {
            return page == null || page.last();
        }

        @Override
        public Changes changes() {
            return changes;
        }

        @Override
        public List<Replaced> replaced() {
            return load.replaces() && endsTable()
                    ? List.of(new Replaced(group.name, group.source, run.schema()))
                    : List.of();
        }

        @Override
        public boolean isRetry() {
            return retry;
        }

        @Override
        public Optional<Summary> commit(boolean goingOn) {
            GroupState next = page == null || page.last()
                    ? tableLoaded(stored.state())
                    : with(
                            stored.state(),
                            run.table(),
                            load.advancedTo(page.bookmark(), page.rows().size()));
            currentRevision = group.save(stored, next).revision();
            tally.add(pageTally);
            if (endsTable()) {
                abandon();
            }
            if (next.roster().hasLoadDue()) {
                return Optional.empty();
            }
            Summary summary = tally.ofLoad(group.name, next.cdc().position());
            tally = new Tally();
            return Optional.of(summary);
        }

        private GroupState tableLoaded(GroupState state) {
            if (state.phase() != Phase.ILSTART) {
                return group.starts.endLateLoad(state, Set.of(run.table()));
            }
            GroupState next = with(state, run.table(), null);
            return next.roster().hasLoadDue() ? next : end(next);
        }

        @Override
        public boolean leavesBacklog() {
            return true;
        }
    }
}
