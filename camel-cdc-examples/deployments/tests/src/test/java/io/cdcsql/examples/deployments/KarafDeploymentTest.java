package io.cdcsql.examples.deployments;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A real Karaf installs the component's feature and the Blueprint file. Camel itself is a stand-in for camel-karaf. */
class KarafDeploymentTest extends DeploymentContract {
    @Test
    void theBlueprintRouteDeliversChanges() throws Exception {
        Path data = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "karaf-data-");
        Pod pod = start(
                "karaf",
                Map.of("KARAF_DATA", data.toString(), "JAVA_HOME", System.getProperty("java.home")),
                List.of("target/karaf/bin/karaf", "server"));

        assertLoadsAndFollows(pod, "orders_state");
        assertThat(pod.log()).doesNotContain("ERROR");
    }
}
