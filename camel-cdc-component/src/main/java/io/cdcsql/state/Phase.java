package io.cdcsql.state;

/** The states of the SSIS CDC Control Task, under their names there. */
public enum Phase {
    /** No state yet. */
    INITIAL,
    /** The initial load is under way. */
    ILSTART,
    /** A load has ended, and the next changes may overlap it. */
    ILEND,
    /** A range that may overlap a load is open. */
    ILUPDATE,
    /** Everything up to the position is processed. */
    TFEND,
    /** A range is open. */
    TFSTART,
    /** A range is open again after a run that did not finish. */
    TFREDO,
    /** SSIS stopped the group. This component never writes it. */
    ERROR;

    public boolean hasOpenRange() {
        return this == ILUPDATE || this == TFSTART || this == TFREDO;
    }
}
