package io.cdcsql.model;

import java.time.LocalDateTime;
import org.jspecify.annotations.Nullable;

/**
 * Where in the log a change comes from. A loaded row has no origin.
 *
 * @param commitTime on the server's clock
 */
@SuppressWarnings("ArrayRecordComponent") // The mask is a header of type byte[], and origins are never compared.
public record Origin(
        Position position,
        byte @Nullable [] updateMask,
        @Nullable LocalDateTime commitTime) {}
