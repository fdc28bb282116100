package io.cdcsql.test.types;

/** A sql_variant value, which remembers its base type. */
public record Variant(SqlType type, Object value) {}
