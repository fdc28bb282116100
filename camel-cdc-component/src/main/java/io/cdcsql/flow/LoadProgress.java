package io.cdcsql.flow;

/**
 * How far an unfinished load is.
 *
 * @param estimatedRows the server's estimate; 0 until the table's turn has come
 */
public record LoadProgress(long rows, long estimatedRows) {
    public int percent() {
        return (int) Math.min(99, rows * 100 / Math.max(1, estimatedRows));
    }
}
