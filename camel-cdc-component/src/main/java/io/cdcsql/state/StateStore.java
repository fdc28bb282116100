package io.cdcsql.state;

/** Where one group's state is kept. */
public interface StateStore {
    Stored read();

    /** Replaces the state, unless somebody else has since {@code expected} was read: then it throws. */
    Stored save(Stored expected, GroupState next);

    /** False if only the state string survives from one run to the next. */
    boolean keepsLedger();
}
