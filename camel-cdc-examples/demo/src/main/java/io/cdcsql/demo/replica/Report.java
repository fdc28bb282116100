package io.cdcsql.demo.replica;

import static java.util.stream.Collectors.joining;

import io.cdcsql.flow.Summary;
import io.cdcsql.model.TableName;
import io.cdcsql.sink.ValidationReport;
import io.cdcsql.sink.ValidationReport.TableResult;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.camel.util.StringHelper;

/**
 * A run and its outcome, as one HTML page that needs no script and no other file.
 *
 * @param workload what was written to the source
 */
record Report(Run run, String workload, ValidationReport validation) {
    /** Times are in seconds since the route started. */
    record Run(Summary load, double loadEnded, List<Cycle> cycles, List<Chart.Point> lag) {}

    private static final String STYLE = """
            body { font: 15px/1.5 system-ui, sans-serif; color: #1f2933; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
            h2 { margin-top: 2rem } h3 { font-size: 1rem; margin: 1rem 0 0 }
            .verdict { padding: .75rem 1rem; border-radius: 6px; font-weight: 600 }
            .passed { background: #dff5e3; color: #14532d } .failed { background: #fde2e1; color: #7f1d1d }
            .wide { overflow-x: auto }
            table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums }
            th, td { padding: .3rem .5rem; border-bottom: 1px solid #d9dee4; text-align: right; white-space: nowrap }
            th:first-child, td:first-child { text-align: left }
            svg text { font-size: 12px; fill: #52606d } .x { text-anchor: middle }
            .y { text-anchor: end; dominant-baseline: middle } .load { fill: #eef1f4 }
            line { stroke: #d9dee4 } polygon { opacity: .15 } polyline { fill: none; stroke-width: 2 }
            """;

    /** The workload has ended and is applied, so a row that is still in flight is a fault too. */
    boolean passed() {
        return validation.matches() && validation.inFlight() == 0;
    }

    String html() {
        return String.format(
                Locale.ROOT,
                """
                <!DOCTYPE html>
                <html lang="en">
                <meta charset="utf-8">
                <meta name="viewport" content="width=device-width">
                <title>Replica report</title>
                <style>
                %s</style>
                <h1>Replica report</h1>
                <p class="verdict %s">%s</p>
                <p>%,d rows were loaded from a database snapshot in %.1f s. The workload of %s
                was applied in %d extraction cycles.</p>
                <h2>Validation</h2>
                %s<h2>Lag and throughput</h2>
                %s<h2>Extraction cycles</h2>
                <p>Counts are inserts/updates/deletes. Commit times are on the source's clock.</p>
                %s</html>
                """,
                STYLE,
                passed() ? "passed" : "failed",
                passed() ? "The replica equals its source, value for value." : "The replica differs from its source.",
                run.load().total(),
                run.loadEnded(),
                escape(workload),
                run.cycles().size(),
                validationTable() + differences(),
                charts(),
                cycleTable());
    }

    private String validationTable() {
        return table(
                Stream.of(
                        "Source",
                        "Destination",
                        "Source rows",
                        "Destination rows",
                        "Missing",
                        "Extra",
                        "Differing",
                        "In flight"),
                validation.tables().stream().map(Report::cells));
    }

    private static Stream<?> cells(TableResult table) {
        Stream<String> counts = Stream.of(
                        table.sourceRows(),
                        table.destinationRows(),
                        table.missing(),
                        table.extra(),
                        table.differing(),
                        table.inFlight())
                .map(count -> String.format(Locale.ROOT, "%,d", count));
        return Stream.concat(Stream.of(table.source(), table.destination()), counts);
    }

    private String differences() {
        return validation.tables().stream()
                .filter(table -> !table.matches())
                .map(table -> "<pre class=\"wide\">" + escape(table) + "</pre>\n")
                .collect(joining());
    }

    private String charts() {
        List<Chart.Point> throughput = run.cycles().stream()
                .flatMap(cycle -> Stream.of(cycle.began(), cycle.ended())
                        .map(time -> new Chart.Point(time, cycle.changesPerSecond())))
                .toList();
        double seconds = Stream.concat(run.lag().stream(), throughput.stream())
                .mapToDouble(Chart.Point::time)
                .max()
                .orElse(1);
        return new Chart(
                                "Lag: the age of the oldest captured change not yet applied, in seconds",
                                "#c2410c",
                                run.lag(),
                                seconds,
                                run.loadEnded())
                        .svg()
                + new Chart(
                                "Throughput: changes applied per second, for each cycle",
                                "#1d4ed8",
                                throughput,
                                seconds,
                                run.loadEnded())
                        .svg();
    }

    private String cycleTable() {
        List<TableName> tables = run.load().counts().keySet().stream().sorted().toList();
        return table(
                Stream.concat(Stream.of("Cycle", "After LSN", "Up to LSN", "Committed"), tables.stream()),
                run.cycles().stream()
                        .map(cycle -> Stream.concat(
                                Stream.of(
                                        cycle.number(),
                                        cycle.summary().bounds().after(),
                                        cycle.summary().bounds().upTo(),
                                        cycle.commitTimes()),
                                tables.stream().map(cycle::counts))));
    }

    private static String table(Stream<?> head, Stream<Stream<?>> rows) {
        return "<div class=\"wide\"><table>\n" + row("th", head)
                + rows.map(cells -> row("td", cells)).collect(joining()) + "</table></div>\n";
    }

    private static String row(String tag, Stream<?> cells) {
        return cells.map(cell -> "<" + tag + ">" + escape(cell) + "</" + tag + ">")
                .collect(joining("", "<tr>", "</tr>\n"));
    }

    private static String escape(Object text) {
        return StringHelper.xmlEncode(text.toString());
    }
}
