package io.cdcsql.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.jdbc.support.rowset.SqlRowSet;

/** A query's rows, laid out for the terminal. */
record TextTable(String title, List<String> columns, List<List<String>> rows) {
    private static final int GAP = 6;

    static TextTable of(String title, SqlRowSet result) {
        List<String> columns = List.of(result.getMetaData().getColumnNames());
        List<List<String>> rows = new ArrayList<>();
        while (result.next()) {
            rows.add(columns.stream()
                    .map(column -> String.valueOf(result.getObject(column)))
                    .toList());
        }
        return new TextTable(title, columns, rows);
    }

    static String sideBySide(TextTable left, TextTable right) {
        List<String> first = left.lines();
        List<String> second = right.lines();
        int width = first.stream().mapToInt(String::length).max().orElseThrow() + GAP;
        return IntStream.range(0, Math.max(first.size(), second.size()))
                .mapToObj(i -> (pad(lineAt(first, i), width) + lineAt(second, i)).stripTrailing())
                .collect(Collectors.joining("\n"));
    }

    List<String> rowsAsText() {
        return rows.stream().map(row -> String.join(" ", row)).toList();
    }

    private List<String> lines() {
        List<String> lines = new ArrayList<>(List.of(title, line(columns::get), line(i -> "-".repeat(width(i)))));
        rows.forEach(row -> lines.add(line(row::get)));
        return lines;
    }

    private String line(IntFunction<String> cell) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> pad(cell.apply(i), width(i)))
                .collect(Collectors.joining("  "));
    }

    private int width(int column) {
        return Stream.concat(Stream.of(columns), rows.stream())
                .mapToInt(row -> row.get(column).length())
                .max()
                .orElseThrow();
    }

    private static String lineAt(List<String> lines, int index) {
        return index < lines.size() ? lines.get(index) : "";
    }

    private static String pad(String text, int width) {
        return text + " ".repeat(width - text.length());
    }
}
