package io.cdcsql.flow;

import io.cdcsql.model.Problems;
import io.cdcsql.model.TableName;
import io.cdcsql.source.Catalog;
import io.cdcsql.source.Selection;
import io.cdcsql.source.Source;
import io.cdcsql.source.Watermark;
import io.cdcsql.state.GroupState;
import io.cdcsql.state.Member;
import io.cdcsql.state.Roster;
import io.cdcsql.state.Stored;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The operations {@code check} and {@code status}. They write nothing, and create nothing. */
public final class Inspection {
    private final String group;
    private final Source source;

    public Inspection(String group, Source source) {
        this.group = group;
        this.source = source;
    }

    /** The tables stand in for the roster where the group has none yet. */
    public Status status(Stored stored, Selection selection, @Nullable Duration retention) {
        Watermark watermark = Histories.observe(source, stored.state());
        Catalog catalog = source.catalog();
        Roster roster = stored.state().roster();
        Map<TableName, Member> named = new HashMap<>();
        if (!roster.settled()) {
            selection.resolve(catalog).stream()
                    .filter(table -> !roster.members().containsKey(table.name()))
                    .forEach(table -> named.put(table.name(), Member.ADOPTED.reading(0, table.pinned(), List.of())));
        }
        GroupState shown = stored.state().with(roster.with(named));
        return Status.of(
                group,
                new Stored(shown, stored.text(), stored.revision(), stored.entries(), stored.holder()),
                watermark,
                catalog,
                retention);
    }

    /** Adds what stands in the way of reading the tables. */
    public void checkTables(Selection selection, Problems problems) {
        source.forgetCatalog();
        problems.check(() -> selection.resolve(source.catalog()));
    }

    /** Adds a stopped capture job, and a gap between the state and what the source keeps. */
    public void checkContinuity(Stored stored, Selection selection, Duration maxCaptureDelay, Problems problems) {
        problems.check(() -> {
            GroupState state = stored.state();
            Watermark watermark = Histories.observe(source, state);
            Catalog catalog = source.catalog();
            Status.of(group, stored, watermark, catalog, null)
                    .captureStall(maxCaptureDelay)
                    .ifPresent(problems::add);
            Histories.requireSame(state, watermark);
            if (state.cdc().hasPosition()) {
                Selection tables = selection.tables().isEmpty()
                        ? Selection.of(state.roster().patterns(), Map.of())
                        : selection;
                Membership.requireNoneVanished(state.roster(), tables, catalog);
                Membership.admit(state, tables.resolve(catalog), watermark, false);
            }
        });
    }
}
