package io.cdcsql.test.types;

/** A column of a result. */
public record Field(String name, SqlType type, boolean nullable) {
    public Field(String name, SqlType type) {
        this(name, type, true);
    }
}
