/** Measures the component beside hand-written JDBC and Debezium. {@link io.cdcsql.benchmark.Benchmark} runs it. */
@NullMarked
package io.cdcsql.benchmark;

import org.jspecify.annotations.NullMarked;
