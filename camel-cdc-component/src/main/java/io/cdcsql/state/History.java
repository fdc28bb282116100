package io.cdcsql.state;

import io.cdcsql.model.Commit;
import org.jspecify.annotations.Nullable;

/**
 * Evidence of which history a position belongs to. After a restore, LSNs are used again.
 *
 * @param anchor a time-mapping entry at or after the position
 * @param fork the database's recovery fork, where the server shows it
 */
public record History(@Nullable Commit anchor, @Nullable String fork) {
    public static final History UNKNOWN = new History(null, null);
}
