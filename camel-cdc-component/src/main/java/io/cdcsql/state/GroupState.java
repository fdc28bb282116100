package io.cdcsql.state;

import io.cdcsql.model.Lsn;
import org.jspecify.annotations.Nullable;

/** All that is stored of a group: SSIS's string, and the ledger, which holds what that string has no place for. */
public record GroupState(CdcState cdc, History history, Window window, Roster roster) {
    public static GroupState of(CdcState cdc) {
        return new GroupState(cdc, History.UNKNOWN, Window.PLAIN, Roster.IMPORTED);
    }

    public Phase phase() {
        return cdc.phase();
    }

    public GroupState with(CdcState newCdc) {
        return new GroupState(newCdc, history, window, roster);
    }

    public GroupState with(History newHistory) {
        return new GroupState(cdc, newHistory, window, roster);
    }

    public GroupState with(Window newWindow) {
        return new GroupState(cdc, history, newWindow, roster);
    }

    public GroupState with(Roster newRoster) {
        return new GroupState(cdc, history, window, newRoster);
    }

    /** The highest LSN that may have been delivered, before or since a rewind. */
    public @Nullable Lsn highestDelivered() {
        return cdc.hasPosition() ? cdc.highestDelivered().max(window.replayUntil()) : window.replayUntil();
    }

    /**
     * The state after SSIS or a DBA replaced the string. The string wins. What stays is what it cannot contradict: which
     * tables the group has, and what the destination has already been given.
     */
    GroupState overruledBy(CdcState stored) {
        if (cdc.agreesWith(stored)) {
            return with(stored);
        }
        Roster tables = roster;
        if (stored.phase() == Phase.ILSTART) {
            tables = roster.mapPresent(member -> member.withFloor(null).withLoad(Load.REPLACING));
        } else if (phase() == Phase.ILSTART) {
            tables = roster.mapPresent(member -> member.withLoad(null));
        }
        return new GroupState(stored, History.UNKNOWN, Window.PLAIN.withReplayUntil(highestDelivered()), tables);
    }
}
