package io.cdcsql.benchmark;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Formatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Collects the figures and the targets, and writes them as Markdown with a chart. */
final class Report {
    enum Bound {
        AT_MOST,
        AT_LEAST
    }

    private final String conditions;
    private final StringBuilder tables = new StringBuilder();
    private final List<List<String>> targets = new ArrayList<>();
    private final Map<String, Map<Contender, Result>> charted = new LinkedHashMap<>();

    Report(String conditions) {
        this.conditions = conditions;
    }

    static String format(String pattern, Object... values) {
        return new Formatter(Locale.ROOT).format(pattern, values).toString();
    }

    void table(String title, List<String> header, List<List<String>> rows) {
        tables.append(markdown(title, header, "|---" + "|--:".repeat(header.size() - 1), rows));
    }

    void target(String scenario, String figure, double measured, Bound bound, double limit) {
        boolean atMost = bound == Bound.AT_MOST;
        boolean met = atMost ? measured <= limit : measured >= limit;
        targets.add(List.of(
                scenario,
                figure,
                (atMost ? "at most " : "at least ") + rounded(limit),
                rounded(measured),
                met ? "met" : "**missed**"));
    }

    void chart(String title, Map<Contender, Result> results) {
        charted.put(title, results);
    }

    /** Writes all that is known so far, and returns the Markdown. */
    String save() throws IOException {
        String text = "# Benchmark\n\n" + conditions + tables
                + markdown(
                        "Targets",
                        List.of("Scenario", "Figure", "Target", "Measured", "Verdict"),
                        "|---|---|---|--:|---",
                        targets);
        Files.writeString(Benchmark.OUTPUT.resolve("results.md"), text);
        if (!charted.isEmpty()) {
            Files.writeString(Benchmark.OUTPUT.resolve("chart.svg"), Chart.of(charted));
        }
        return text;
    }

    private static String rounded(double figure) {
        return Double.isFinite(figure)
                ? new BigDecimal(figure, new MathContext(3))
                        .stripTrailingZeros()
                        .toPlainString()
                : "too short to measure";
    }

    private static String markdown(String title, List<String> header, String alignment, List<List<String>> rows) {
        StringBuilder text = new StringBuilder("\n## " + title + "\n\n" + line(header) + alignment + "|\n");
        rows.forEach(row -> text.append(line(row)));
        return rows.isEmpty() ? "" : text.toString();
    }

    private static String line(List<String> cells) {
        return "| " + String.join(" | ", cells) + " |\n";
    }
}
