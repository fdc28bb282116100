package io.cdcsql.flow;

import io.cdcsql.model.TableSchema;
import io.cdcsql.source.Source;

/**
 * A table that has been loaded again after it may have missed changes. A copy of it can still hold rows whose deletes
 * were never delivered.
 */
public record Replaced(String group, Source source, TableSchema table) {}
