package io.cdcsql.test.query;

import io.cdcsql.test.store.Database;
import io.cdcsql.test.store.Table;

/** A table and its database. */
public record Located(Database database, Table table) {}
