package io.cdcsql.benchmark;

import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A hash of operations and values that depends on their order. */
final class Checksum {
    private long value;

    /** Always true, so that it can take a {@link BareLoop}'s rows to their end. */
    boolean add(int operation, @Nullable Object[] row) {
        mix(operation);
        for (Object cell : row) {
            mix(cell instanceof LocalDateTime time ? Long.hashCode(micros(time)) : Objects.hashCode(cell));
        }
        return true;
    }

    /** The form in which Debezium gives a time. */
    private static long micros(LocalDateTime time) {
        return time.toEpochSecond(ZoneOffset.UTC) * 1_000_000 + time.get(ChronoField.MICRO_OF_SECOND);
    }

    private void mix(int hash) {
        value = Long.rotateLeft((value + hash) * 0x9E3779B97F4A7C15L, 23);
    }

    long value() {
        return value;
    }
}
