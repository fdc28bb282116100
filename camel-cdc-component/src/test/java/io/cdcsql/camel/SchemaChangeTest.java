package io.cdcsql.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcsql.flow.Status;
import io.cdcsql.testing.App;
import io.cdcsql.testing.Feed;
import io.cdcsql.testing.Job;
import io.cdcsql.testing.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@EnumSource(SchemaChangeTest.Reader.class)
class SchemaChangeTest {
    /** How the group is read when the schema changes. */
    enum Reader {
        RUNNING_CONSUMER,
        CONSUMER_THAT_WAS_DOWN,
        JOB
    }

    @RegisterExtension
    final Rig rig = new Rig();

    @Parameter
    Reader reader;

    private App app;
    private Feed feed;
    private String feedOptions;

    @BeforeEach
    void table() {
        rig.table();
        rig.captured("INSERT INTO t VALUES (1, 'a')");
        app = rig.app();
    }

    @ParameterizedTest
    @ValueSource(strings = {"all", "net"})
    void aSecondInstanceTakesOverWithEachChangeOnceInTheShapeOfItsTime(String mode) {
        String options = "tables=t&mode=" + mode;
        app.send("cdcsql-control:g?operation=markCdcStart");
        read(options);
        rig.captured("ALTER TABLE t ADD w int", "INSERT INTO t VALUES (2, 'b', 20)");
        rig.enable("dbo", "t", ", @capture_instance = N'v2'");
        rig.captured("INSERT INTO t VALUES (3, 'c', 30)");
        assertThat(status().droppableInstances()).isEmpty();

        assertThat(read(options)).containsExactly("2 [2, b]", "2 [3, c, 30]");
        assertThat(status().droppableInstances()).containsExactly("dbo_t");
        rig.disable("t", "dbo_t");
        rig.captured("DELETE FROM t WHERE id = 3");
        assertThat(read(options)).containsExactly("1 [3, c, 30]");
    }

    @Test
    void aColumnThatJoinsACopyIsLoaded() {
        load("tables=t");
        rig.captured("ALTER TABLE t ADD w int", "UPDATE t SET w = 10");
        assertThat(read("tables=t")).as("the old instance does not capture it").isEmpty();
        rig.enable("dbo", "t", ", @capture_instance = N'v2'");

        assertThat(read("tables=t")).containsExactly("2 [1, a, 10]");
        assertThat(read("tables=t")).isEmpty();
    }

    @Test
    void aPinnedInstanceIsKeptAndNeverCalledDroppable() {
        String options = "tables=t&captureInstance.t=DBO_T";
        load(options);
        rig.captured("ALTER TABLE t ADD w int");
        rig.enable("dbo", "t", ", @capture_instance = N'v2'");
        rig.captured("INSERT INTO t VALUES (2, 'b', 20)");

        assertThat(read(options)).containsExactly("2 [2, b]");
        assertThat(status().droppableInstances()).isEmpty();
    }

    @Test
    void droppingTheOldInstanceTooSoonIsAGap() {
        load("tables=t");
        rig.captured("INSERT INTO t VALUES (2, 'only in the old one')");
        rig.enable("dbo", "t", ", @capture_instance = N'v2'");
        rig.disable("t", "dbo_t");

        assertThatThrownBy(() -> read("tables=t"))
                .hasStackTraceContaining("dbo.t may be missing: its capture instance was dropped");
    }

    @Test
    void aDroppedColumnIsAbsentFromThenOn() {
        load("tables=t");
        rig.captured("INSERT INTO t VALUES (2, 'b')", "ALTER TABLE t DROP COLUMN v", "INSERT INTO t VALUES (3)");
        assertThat(read("tables=t")).containsExactly("2 [2, b]", "2 [3]");

        rig.captured("ALTER TABLE t ADD v int", "INSERT INTO t VALUES (4, 40)");
        assertThat(read("tables=t"))
                .as("a new column of the same name is not the captured one")
                .containsExactly("2 [4]");
    }

    @Test
    void aWidenedColumnArrivesWhole() {
        rig.table("n", "id int PRIMARY KEY, v int");
        load("tables=n");
        rig.captured(
                "INSERT INTO n VALUES (1, 1)",
                "ALTER TABLE n ALTER COLUMN v bigint",
                "INSERT INTO n VALUES (2, 9000000000)");

        assertThat(read("tables=n")).containsExactly("2 [1, 1]", "2 [2, 9000000000]");
    }

    @Test
    void aTableThatJoinsACopyIsLoadedAndTheOthersGoOn() {
        load("tables=dbo.*");
        rig.server()
                .execute(
                        "CREATE TABLE u (id int PRIMARY KEY)",
                        "INSERT INTO u VALUES (7)",
                        "INSERT INTO t VALUES (2, 'b')");
        rig.enable("dbo", "u", "");
        rig.captured("INSERT INTO u VALUES (8)");
        assertThat(read("tables=dbo.*")).containsExactlyInAnyOrder("2 [2, b]", "2 [7]", "2 [8]");

        rig.captured("DELETE FROM u WHERE id = 7");
        assertThat(read("tables=dbo.*")).containsExactly("1 [7]");
    }

    @Test
    void aTableThatJoinsAGroupWithoutALoadIsOnlyFollowed() {
        app.send("cdcsql-control:g?operation=markCdcStart");
        read("tables=dbo.*");
        rig.server().execute("CREATE TABLE u (id int PRIMARY KEY)", "INSERT INTO u VALUES (7)");
        rig.enable("dbo", "u", "");
        rig.captured("INSERT INTO u VALUES (8)");

        assertThat(read("tables=dbo.*")).containsExactly("2 [8]");
    }

    @Test
    void aTableThatWasTakenOutAndPutBackIsLoadedAgain() {
        rig.table("u", "id int PRIMARY KEY");
        load("tables=t,u");
        rig.captured("INSERT INTO u VALUES (7)", "INSERT INTO t VALUES (2, 'b')");
        assertThat(read("tables=t")).containsExactly("2 [2, b]");

        assertThat(read("tables=t,u")).containsExactly("2 [7]");
    }

    @Test
    void aTableDoesNotLeaveAWildcardInSilence() {
        rig.table("u", "id int PRIMARY KEY");
        load("tables=dbo.*");
        rig.captured("INSERT INTO u VALUES (7)", "INSERT INTO t VALUES (2, 'b')");
        rig.disable("u", "all");
        assertThatThrownBy(() -> read("tables=dbo.*")).hasStackTraceContaining("dbo.u may be missing");

        app.send("cdcsql-control:g?operation=reload&tables=u");

        assertThat(read("tables=dbo.*")).containsExactly("2 [2, b]");
    }

    private void load(String options) {
        if (reader == Reader.JOB) {
            new Job(app, "", options).load();
        }
        read(options);
    }

    /** Reads until the group has nothing more. */
    private List<String> read(String options) {
        rig.idle();
        List<String> rows = new ArrayList<>();
        if (reader == Reader.JOB) {
            Job job = new Job(app, "", options);
            IntStream.range(0, 3).forEach(run -> rows.addAll(job.rows()));
            return rows;
        }
        if (feed != null && (reader == Reader.CONSUMER_THAT_WAS_DOWN || !options.equals(feedOptions))) {
            feed.stop();
            feed = null;
        }
        if (feed == null) {
            feed = app.consume("cdcsql:g?" + options);
            feedOptions = options;
        }
        IntStream.range(0, 2).forEach(poll -> rows.addAll(feed.rows()));
        return rows;
    }

    private Status status() {
        return app.send("cdcsql-control:g?operation=status").getBody(Status.class);
    }
}
