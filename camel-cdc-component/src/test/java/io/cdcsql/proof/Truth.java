package io.cdcsql.proof;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What was committed, in order, as the writers know it. It is never read from a change table. */
final class Truth {
    /** What a statement did to one row. An insert has nothing before, and a delete nothing after. */
    record Write(Row before, Row after) {
        Row row() {
            return after == null ? before : after;
        }
    }

    /** A committed write. The server may order the rows of one statement as it likes. */
    record Event(int index, int commit, int statement, Write write) {}

    private final List<Event> events = new ArrayList<>();
    private final Map<Row, Event> births = new HashMap<>();
    private final Map<Row, Event> deaths = new HashMap<>();
    private final Map<String, Row> rows = new HashMap<>();
    private int commits;
    private int statements;

    void commit(List<List<Write>> transaction) {
        commits++;
        for (List<Write> statement : transaction) {
            statements++;
            statement.forEach(this::add);
        }
    }

    private void add(Write write) {
        Event event = new Event(events.size(), commits, statements, write);
        events.add(event);
        if (write.before() != null) {
            deaths.put(write.before(), event);
            rows.remove(write.before().key());
        }
        if (write.after() != null) {
            births.put(write.after(), event);
            rows.put(write.after().key(), write.after());
        }
    }

    List<Event> events() {
        return events;
    }

    /** The write that made this version, or null if it was never committed. */
    Event birthOf(Row row) {
        return births.get(row);
    }

    /** The write that changed or deleted this version, or null. */
    Event deathOf(Row row) {
        return deaths.get(row);
    }

    /** The rows as they are now, by key. */
    Map<String, Row> rows() {
        return rows;
    }
}
