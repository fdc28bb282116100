package io.cdcsql.examples.deployments;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpringBootDeploymentTest extends DeploymentContract {
    @Test
    void deliversChangesFromTheApplicationsDataSourceAndAnswersItsProbes() throws Exception {
        Pod pod = startWith(Map.of("STUCK_AFTER", "2s"));

        assertLoadsAndFollows(pod, "orders_state");
        assertProbesFollowTheConsumer(pod, "/actuator/health/readiness", "/actuator/health/liveness");
    }

    @Test
    void theEnvironmentOverridesThePropertiesFile() throws Exception {
        Pod pod = startWith(Map.of(
                "CAMEL_COMPONENT_CDCSQL_STATE_TABLE", "from_environment",
                "CAMEL_COMPONENT_CDCSQL_STATEDATASOURCE", "#dataSource",
                "CAMEL_COMPONENT_CDCSQL_NETWORKTIMEOUT", "90s",
                "CAMEL_COMPONENT_CDCSQL_URL", erp.url(),
                "CAMEL_COMPONENT_CDCSQL_USERNAME", "camel",
                "CAMEL_COMPONENT_CDCSQL_PASSWORD", Erp.PASSWORD));

        assertLoadsAndFollows(pod, "from_environment");
    }

    @ParameterizedTest
    @ValueSource(strings = {"cdcsql", "cdcsql-control", "cdcsql-sink"})
    void anUnknownKeyFailsTheStartWithoutShowingItsValue(String scheme) throws Exception {
        String key = "camel.component." + scheme + ".pasword";
        Pod pod = startWith(Map.of(
                "SPRING_MAIN_WEBAPPLICATIONTYPE", "none", "SPRING_APPLICATION_JSON", "{\"" + key + "\": \"s3cret\"}"));

        assertThat(pod.awaitExit()).isNotZero();
        assertThat(pod.log()).contains(key + " is not an option").doesNotContain("s3cret");
    }

    private Pod startWith(Map<String, String> settings) throws IOException {
        return startJar("spring-boot", "target/orders.jar", settings);
    }
}
