package io.cdcsql.model;

import java.util.List;

/**
 * A table as its changes show it.
 *
 * @param columns those that are delivered, in order
 * @param key empty for a table without one; it can name columns that {@code columns.<table>} leaves out
 */
public record TableSchema(TableName name, List<Column> columns, List<Column> key) {}
