package io.cdcsql.demo.replica;

import static io.cdcsql.model.Operation.DELETE;
import static io.cdcsql.model.Operation.INSERT;
import static io.cdcsql.model.Operation.UPDATE;
import static java.util.stream.Collectors.joining;

import io.cdcsql.flow.Summary;
import io.cdcsql.model.Operation;
import io.cdcsql.model.TableName;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One extraction: a range of transactions that the route has applied.
 *
 * @param firstCommit on the server's clock, as is {@code lastCommit}
 * @param began when the cycle or load before it ended, in seconds since the route started, as is {@code ended}
 */
record Cycle(
        int number, Summary summary, LocalDateTime firstCommit, LocalDateTime lastCommit, double began, double ended) {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("HH:mm:ss.SSS", Locale.ROOT);

    double changesPerSecond() {
        return summary.total() / Math.max(ended - began, 0.001);
    }

    String commitTimes() {
        return TIME.format(firstCommit) + " to " + TIME.format(lastCommit);
    }

    /** Inserts, updates and deletes. */
    String counts(TableName table) {
        Map<Operation, Long> counts = summary.counts().getOrDefault(table, Map.of());
        return Stream.of(INSERT, UPDATE, DELETE)
                .map(operation -> counts.getOrDefault(operation, 0L).toString())
                .collect(joining("/"));
    }
}
