package io.cdcsql.model;

import java.util.HexFormat;

/**
 * A change's place in its change table: the clustered key, which orders, pages and resumes.
 *
 * @param commandId {@link #NO_COMMAND_ID} in rows written before the server had that column
 */
public record Position(Lsn lsn, int commandId, Lsn seqval, Operation operation) {
    public static final int NO_COMMAND_ID = -1;

    /** Of fixed width, so that it sorts as text in the order of the table's changes. */
    @Override
    public String toString() {
        String command = HexFormat.of().withUpperCase().toHexDigits(Math.max(commandId, 0));
        return lsn + ":" + command + ":" + seqval + ":" + operation.code();
    }
}
