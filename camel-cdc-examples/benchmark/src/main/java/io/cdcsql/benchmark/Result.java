package io.cdcsql.benchmark;

import java.io.Serializable;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * What one JVM measured, or the medians of several. Rates and CPU are of a warm pass, past its first list.
 *
 * @param cpuMicros a row, of all the contender's threads
 * @param serverCpuMicros a row, of the simulator's process
 * @param compilerShare how much of the time the JIT compiler still ran; near 0 when warm
 * @param seconds from the start of a warm pass to its last row
 * @param firstRowSeconds from the start of the cold pass to its first row
 * @param liveHeapMiB the most that survived a full collection in the cold pass
 * @param usedHeapMiB the peak in a warm pass, garbage included
 */
record Result(
        double rowsPerSecond,
        double cpuMicros,
        double serverCpuMicros,
        double compilerShare,
        double seconds,
        double firstRowSeconds,
        double liveHeapMiB,
        double usedHeapMiB)
        implements Serializable {

    static Result medianOf(List<Result> runs) {
        return new Result(
                median(runs, Result::rowsPerSecond),
                median(runs, Result::cpuMicros),
                median(runs, Result::serverCpuMicros),
                median(runs, Result::compilerShare),
                median(runs, Result::seconds),
                median(runs, Result::firstRowSeconds),
                median(runs, Result::liveHeapMiB),
                median(runs, Result::usedHeapMiB));
    }

    static <T> double median(List<T> items, ToDoubleFunction<T> figure) {
        double[] sorted = items.stream().mapToDouble(figure).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    /** The share of one core that the simulator used. It serves a connection with one thread, so near 1 it is the limit. */
    double serverLoad() {
        return serverCpuMicros * rowsPerSecond / 1e6;
    }
}
