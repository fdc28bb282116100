package io.cdcsql.model;

/**
 * Why a value is missing from a row.
 *
 * @param column the first column that failed
 */
public record RowError(String column, String reason) {
    /** The only code that the SSIS CDC Source gives. */
    public static final int CODE = -1;
}
