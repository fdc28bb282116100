package io.cdcsql.proof;

import static java.util.stream.Collectors.joining;

import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** What a run has covered. */
final class Counts {
    private final Map<String, Long> counts = new ConcurrentSkipListMap<>();

    void add(String what) {
        counts.merge(what, 1L, Long::sum);
    }

    long of(String what) {
        return counts.getOrDefault(what, 0L);
    }

    @Override
    public String toString() {
        return counts.entrySet().stream()
                .map(count -> "%10d %s".formatted(count.getValue(), count.getKey()))
                .collect(joining("\n"));
    }
}
