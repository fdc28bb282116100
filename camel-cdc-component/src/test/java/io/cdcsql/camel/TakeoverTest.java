package io.cdcsql.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcsql.model.GapException;
import io.cdcsql.model.Lsn;
import io.cdcsql.testing.Feed;
import io.cdcsql.testing.Job;
import io.cdcsql.testing.Received;
import io.cdcsql.testing.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A route carries on from the row that an SSIS package left, and the other way round. */
class TakeoverTest {
    private static final String T = "cdcsql:g?tables=t";
    private static final String TS = "/TS/2011-07-17T12:05:58.1001145/";

    @RegisterExtension
    final Rig rig = new Rig();

    private final List<Lsn> commits = new ArrayList<>();

    @BeforeEach
    void packageHasRun() {
        rig.table();
        rig.server()
                .execute(
                        "CREATE TABLE [dbo].[cdc_states] ([name] [nvarchar](256) NOT NULL, [state] [nvarchar](256) NOT NULL) ON [PRIMARY]",
                        "CREATE UNIQUE NONCLUSTERED INDEX [cdc_states_name] ON [dbo].[cdc_states] ([name] ASC) WITH (PAD_INDEX = OFF) ON [PRIMARY]",
                        "INSERT INTO cdc_states VALUES (N'g', N'')");
        for (int id = 0; id < 4; id++) {
            rig.captured("INSERT INTO t VALUES (" + id + ", 'a')");
            commits.add(rig.maxLsn());
        }
    }

    @Test
    void resumesFromTfendWithoutALoad() {
        write("TFEND/CS/" + commits.get(1) + TS);

        assertThat(flagged(rig.app().consume(T).poll())).containsExactly("2 false", "3 false");
        assertThat(rig.state("g")).startsWith("TFEND/CS/" + commits.get(3) + "/TS/");
    }

    @ParameterizedTest
    @ValueSource(strings = {"TFSTART", "TFREDO"})
    void redoesAnOpenRangeWithTheSameBounds(String phase) {
        write(phase + "/CS/" + commits.get(0) + "/CE/" + commits.get(2) + TS);
        Job job = new Job(rig.app(), "", "tables=t");

        assertThat(flagged(job.range())).containsExactly("1 true", "2 true");
        assertThat(flagged(job.range())).containsExactly("3 false");
    }

    @Test
    void finishesThePackagesOverlap() {
        write("ILEND/IR/" + commits.get(0) + "/" + commits.get(2) + TS);

        assertThat(flagged(rig.app().consume(T).poll())).containsExactly("1 true", "2 true", "3 false");
    }

    @Test
    void takesUpThePackagesUnfinishedLoadFromItsStart() {
        write("ILSTART/IR/" + commits.get(2) + "/" + TS);

        assertThat(flagged(rig.app().consume(T).poll()))
                .containsExactly("0 true", "1 true", "2 true", "3 true", "3 true");
    }

    @Test
    void aRowEditedByHandWorks() {
        write("  TFEND/CS/" + commits.get(2).toString().toLowerCase(Locale.ROOT) + "/TS/2026-07-24T08:15:00 ");

        assertThat(flagged(rig.app().consume(T).poll())).containsExactly("3 false");
    }

    @ParameterizedTest
    @ValueSource(strings = {"TFEND/CS/0xNOPE/TS/x/", "ERROR/CS/0x00000000000000000001/TS/x/ER/it broke"})
    void aDamagedOrFailedStateIsQuotedAndLeftUntouched(String state) {
        write(state);

        assertThatThrownBy(() -> rig.app().consume(T)).hasStackTraceContaining(state);
        assertThatThrownBy(() -> rig.app().send("cdcsql-control:g?operation=getProcessingRange"))
                .hasMessageContaining(state);
        assertThat(rig.state("g")).isEqualTo(state);
    }

    @Test
    void aFreshStartIsTheWayOutOfError() {
        write("ERROR/TS/x/ER/it broke");

        assertThat(new Job(rig.app(), "", "tables=t").load()).hasSize(4).allMatch(Received::reprocessing);
    }

    @Test
    void aRewindUnderARunningConsumerWinsAndItsRepeatsAreFlagged() {
        write("TFEND/CS/" + commits.get(1) + TS);
        Feed feed = rig.app().consume(T + "&mode=net");
        feed.poll();
        rig.captured("DELETE FROM t WHERE id = 3");
        write("TFEND/CS/" + commits.get(1) + TS);

        List<Received> again = feed.poll();

        assertThat(again)
                .allMatch(Received::reprocessing)
                .extracting(Received::row)
                .as("row 3 was delivered, so its insert and delete do not cancel out")
                .containsExactly("2 [2, a]", "1 [3, a]");
        rig.captured("INSERT INTO t VALUES (4, 'a')");
        assertThat(flagged(feed.poll())).containsExactly("4 false");
    }

    @Test
    void thePackageCanRunInBetween() {
        write("TFEND/CS/" + commits.get(3) + TS);
        Job job = new Job(rig.app(), "", "tables=t");
        job.range();
        rig.captured("INSERT INTO t VALUES (4, 'by the package')");
        write("TFEND/CS/" + rig.maxLsn() + TS);
        rig.captured("INSERT INTO t VALUES (5, 'a')");

        assertThat(flagged(job.range())).containsExactly("5 false");
    }

    @Test
    void aStateOfAnotherDatabaseIsRefused() {
        write("TFEND/CS/0x012412FD000880A90002" + TS);

        assertThat(rig.app().consume(T).failingPoll())
                .isInstanceOf(GapException.class)
                .hasMessageContaining("ahead of the newest");
    }

    private void write(String state) {
        rig.jdbc().update("UPDATE cdc_states SET state = ?", state);
    }

    private static List<String> flagged(List<Received> rows) {
        return rows.stream()
                .map(row -> row.change().get("id") + " " + row.reprocessing())
                .toList();
    }
}
