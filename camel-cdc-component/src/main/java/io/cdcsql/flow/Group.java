package io.cdcsql.flow;

import io.cdcsql.model.Lsn;
import io.cdcsql.model.Names;
import io.cdcsql.model.SetupException;
import io.cdcsql.model.StateException;
import io.cdcsql.model.TablePattern;
import io.cdcsql.source.Selection;
import io.cdcsql.source.Source;
import io.cdcsql.source.Watermark;
import io.cdcsql.state.CdcState;
import io.cdcsql.state.GroupState;
import io.cdcsql.state.Phase;
import io.cdcsql.state.StateStore;
import io.cdcsql.state.Stored;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A group of tables that move together: its source, its state, and the control operations on both. */
public final class Group {
    final String name;
    final Source source;
    final Starts starts;
    final Ranges ranges;
    private final StateStore store;

    public Group(String name, Source source, StateStore store) {
        this.name = name;
        this.source = source;
        this.store = store;
        this.starts = new Starts(source);
        this.ranges = new Ranges(source, starts, store.keepsLedger());
    }

    public Bracket markInitialLoadStart(@Nullable String snapshotDatabase) {
        Stored stored = readAsWriter();
        boolean repeat = stored.state().phase() != Phase.INITIAL;
        return new Bracket(this, save(stored, starts.beginLoad(stored.state(), snapshotDatabase)), repeat);
    }

    public Stored markCdcStart(StartFrom start, Selection selection) {
        Stored stored = readAsWriter();
        return save(stored, starts.from(stored.state(), start, selection));
    }

    public Stored markCdcStartAtSnapshot(String snapshotDatabase) {
        Stored stored = readAsWriter();
        return save(stored, starts.afterSnapshot(stored.state(), snapshotDatabase));
    }

    public Stored resetCdcState() {
        Stored stored = readAsWriter();
        return save(stored, starts.reset(stored.state()));
    }

    public Bracket getProcessingRange(@Nullable Integer maxTransactions) {
        Stored stored = readAsWriter();
        GroupState state = stored.state();
        boolean repeat = state.phase().hasOpenRange();
        if (repeat) {
            LoggerFactory.getLogger(Group.class)
                    .warn(
                            "Group '{}' still has the range {} open, which is processed again. Its last run failed, or another"
                                    + " job uses the same name.",
                            Names.printable(name),
                            state.cdc().range());
        }
        return new Bracket(this, save(stored, ranges.openAll(state, observe(state), maxTransactions)), repeat);
    }

    /**
     * The load or range that an earlier exchange opened.
     *
     * @param given the state string that this exchange carries, if any; only a first run's TFSTART shows that no row is a repeat
     */
    public Bracket openBracket(@Nullable String given) {
        Stored stored = readAsWriter();
        CdcState cdc = stored.state().cdc();
        if (given != null && !CdcState.parse(given).agreesWith(cdc)) {
            throw new StateException("This exchange was given the state '" + Names.printable(given) + "', but group '"
                    + Names.printable(name) + "' has since moved to '" + cdc
                    + "'. See that only one job uses this name.");
        }
        return new Bracket(this, stored, given == null || cdc.phase() != Phase.TFSTART);
    }

    /** Allowed beside a running consumer, which finds the loads at its next poll. */
    public Stored reload(List<TablePattern> tables) {
        Stored stored = store.read();
        return save(stored, Reload.of(source, stored.state(), tables));
    }

    /** Throws if the database's history is no longer the one that the state belongs to. */
    Watermark observe(GroupState state) {
        Watermark watermark = Histories.observe(source, state);
        Histories.requireSame(state, watermark);
        return watermark;
    }

    Stored save(Stored expected, GroupState next) {
        if (!store.keepsLedger()) {
            requireNoFloor(next);
        }
        boolean keepsTime = next.cdc().awaitsLoadEnd() && next.cdc().stampedAt().isPresent();
        return store.save(expected, keepsTime ? next : next.with(next.cdc().stamped(Instant.now())));
    }

    Stored saveIfChanged(Stored expected, GroupState next) {
        return next.equals(expected.state()) ? expected : save(expected, next);
    }

    private static void requireNoFloor(GroupState state) {
        Lsn highest = state.roster().members().values().stream()
                .map(member -> member.needsAfter(Lsn.ZERO))
                .reduce(Lsn.ZERO, Lsn::max);
        if (state.cdc().hasPosition() && highest.isAfter(state.cdc().position())) {
            throw new SetupException(
                    "The tables' changes begin at different LSNs, which a state string alone cannot hold. Use"
                            + " automatic state persistence, or startFrom=" + highest
                            + ", from which all of them have changes.");
        }
    }

    private Stored readAsWriter() {
        Stored stored = store.read();
        if (stored.holder() != null) {
            throw new StateException("A consumer (" + stored.holder() + ") is running group '" + Names.printable(name)
                    + "'. Stop it first, or use another name.");
        }
        return stored;
    }
}
