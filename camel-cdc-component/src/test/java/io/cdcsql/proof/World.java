package io.cdcsql.proof;

import io.cdcsql.testing.Rig;
import java.math.BigInteger;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The source with its writers, its capture job and its clean-up job, none of which moves unless it is told to. */
final class World {
    private final Rig rig;
    private final Random random;
    private final List<String> tables;
    private final Workload workload;
    private final Counts counts;
    private final Map<String, BigInteger> lowWaterMarks = new HashMap<>();
    private int captured;

    World(Rig rig, Random random, List<String> tables, Counts counts) {
        this.rig = rig;
        this.random = random;
        this.tables = tables;
        this.counts = counts;
        this.workload = new Workload(rig, random, tables, Plan.oneOf(random, List.of(2, 6, 12)), counts);
    }

    Truth truth() {
        return workload.truth();
    }

    /** How many of the events the log scan has seen. */
    int captured() {
        return captured;
    }

    void move() {
        switch (random.nextInt(12)) {
            case 0, 1 -> capture();
            case 2 -> idle();
            default -> apart(workload::step);
        }
    }

    void commitAll() {
        apart(workload::commitAll);
    }

    void capture() {
        apart(rig.server()::capture);
        captured = truth().events().size();
    }

    void idle() {
        capture();
        apart(rig::idle);
    }

    /** Cleans one table or all of them up to some transaction, with no regard for the reader. */
    void cleanUp() {
        List<byte[]> marks = rig.jdbc()
                .queryForList(
                        "SELECT TOP (8) start_lsn FROM cdc.lsn_time_mapping WHERE start_lsn >="
                                + " (SELECT MAX(start_lsn) FROM cdc.change_tables) ORDER BY start_lsn DESC",
                        byte[].class);
        if (marks.isEmpty()) {
            return;
        }
        byte[] mark = random.nextBoolean() ? marks.get(0) : Plan.oneOf(random, marks);
        counts.add("clean-ups");
        for (String table : random.nextBoolean() ? tables : List.of(Plan.oneOf(random, tables))) {
            rig.jdbc()
                    .update(
                            "EXEC sys.sp_cdc_cleanup_change_table @capture_instance = ?, @low_water_mark = ?",
                            "dbo_" + table,
                            mark);
            lowWaterMarks.put(table, new BigInteger(1, mark));
        }
    }

    /** Whether a clean-up has taken some of what follows this LSN. */
    boolean hasCleanedPast(String table, BigInteger lsn) {
        return lowWaterMarks.getOrDefault(table, BigInteger.ZERO).compareTo(lsn.add(BigInteger.ONE)) > 0;
    }

    BigInteger newestLsn() {
        return new BigInteger(1, rig.maxLsn().toBytes());
    }

    /** Keeps the action's time clear of any that the reader takes, so that the machine's speed decides nothing. */
    private void apart(Runnable action) {
        rig.server().advanceClock(Duration.ofMillis(50));
        action.run();
        rig.server().advanceClock(Duration.ofMillis(50));
    }
}
