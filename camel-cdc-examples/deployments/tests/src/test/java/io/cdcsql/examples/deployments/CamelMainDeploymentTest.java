package io.cdcsql.examples.deployments;

import java.util.Map;
import org.junit.jupiter.api.Test;

class CamelMainDeploymentTest extends DeploymentContract {
    @Test
    void deliversChangesAndAnswersItsProbes() throws Exception {
        Pod pod = startJar("camel-main", "target/orders.jar", Map.of("STUCK_AFTER", "2s"));

        assertLoadsAndFollows(pod, "orders_state");
        assertProbesFollowTheConsumer(pod, "/observe/health/ready", "/observe/health/live");
    }
}
