package io.cdcsql.model;

import org.jspecify.annotations.Nullable;

/**
 * A source column.
 *
 * @param name the key under which a {@link Change} holds it
 * @param sourceName its name in the source, which differs if it was renamed with {@code columns.<table>}
 * @param type the system type as {@code sys.types} names it; {@code rowversion} is {@code timestamp}
 * @param maxBytes as in {@code sys.columns}: -1 for the (max) types, and two for each character of an nvarchar
 * @param collation null unless it holds text
 */
public record Column(
        String name,
        String sourceName,
        String type,
        int maxBytes,
        int precision,
        int scale,
        @Nullable String collation,
        boolean nullable) {

    public Column renamed(String newName) {
        return new Column(newName, sourceName, type, maxBytes, precision, scale, collation, nullable);
    }

    /** Whether it is text, ntext or image, of which the server records no old value. */
    public boolean isLegacyLob() {
        return type.equals("text") || type.equals("ntext") || type.equals("image");
    }

    /** Whether a value can be larger than a data page. */
    public boolean isLarge() {
        return maxBytes < 0 || isLegacyLob();
    }

    /** The type as {@code CREATE TABLE} and {@code CAST} take it. */
    public String declaration() {
        return switch (type) {
            case "char", "varchar", "binary", "varbinary" -> type + length(maxBytes);
            case "nchar", "nvarchar" -> type + length(maxBytes / 2);
            case "decimal", "numeric" -> type + "(" + precision + ", " + scale + ")";
            case "time", "datetime2", "datetimeoffset" -> type + "(" + scale + ")";
            case "timestamp" -> "binary(8)";
            default -> type;
        };
    }

    private String length(int length) {
        return maxBytes < 0 ? "(max)" : "(" + length + ")";
    }
}
