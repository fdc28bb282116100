package io.cdcsql.examples.deployments;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;

/** What the examples have in common, and the checks that each of their tests applies. */
abstract class DeploymentContract {
    static final int UP = 200;
    static final int DOWN = 503;

    final Erp erp = new Erp();
    private final List<Pod> pods = new ArrayList<>();

    @AfterEach
    void stopEverything() {
        pods.forEach(Pod::close);
        erp.close();
    }

    Pod start(String example, Map<String, String> settings, List<String> command) throws IOException {
        Map<String, String> environment = new HashMap<>(erp.environment());
        environment.putAll(settings);
        Pod pod = new Pod(example, environment, command);
        pods.add(pod);
        return pod;
    }

    Pod startJar(String example, String jar, Map<String, String> settings) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return start(example, settings, List.of(java, "-jar", jar));
    }

    /** The state table is not the default one, so finding it shows that the example's settings took effect. */
    void assertLoadsAndFollows(Pod pod, String stateTable) throws SQLException {
        pod.awaitLog("Operation 2 on dbo.Orders: " + Erp.FIRST_ITEM);
        erp.changeFirstOrderTo("bellows");
        pod.awaitLog("Operation 4 on dbo.Orders: bellows");
        assertThat(erp.groupIn(stateTable)).isEqualTo("orders");
        assertThat(pod.log()).doesNotContain(Erp.PASSWORD);
    }

    /** For a pod whose stuckAfter is short. */
    void assertProbesFollowTheConsumer(Pod pod, String readiness, String liveness) {
        Probes probes = new Probes(pod, readiness, liveness);
        probes.await("running", UP, UP);

        erp.server().advanceClock(Duration.ofMinutes(10));
        probes.await("with a capture job that has stopped", DOWN, UP);
        erp.server().capture();
        probes.await("with the capture job back", UP, UP);

        erp.server().stallAfterRows("dbo_Orders_CT", 1);
        erp.order("crucible");
        probes.await("stuck in a read", DOWN, DOWN);
        erp.server().releaseStalls();
        probes.await("after the read", UP, UP);
    }

    private record Probes(Pod pod, String readiness, String liveness) {
        void await(String situation, int ready, int live) {
            pod.eventually(() -> assertThat(List.of(pod.probe(readiness), pod.probe(liveness)))
                    .as("readiness and liveness, " + situation)
                    .containsExactly(ready, live));
        }
    }
}
