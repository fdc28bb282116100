package io.cdcsql.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The simulator as a shared fixture and as a process of its own. */
@Timeout(60)
@ExtendWith(CdcSimulatorExtension.class)
class LifecycleTest {
    @BeforeAll
    static void createTable(CdcSimulator simulator) {
        simulator.execute("CREATE TABLE shared (id int)");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theTestsOfAClassShareDataButNotFaults(int id, CdcSimulator simulator) {
        try (Sql sql = new Sql(simulator.jdbcUrl())) {
            assertThat(sql.error("INSERT shared VALUES (?)", id)).isZero();
        }
        simulator.failNext("shared", 1205);
    }

    @Nested
    class InAnInstanceField {
        private static final List<String> USED = new ArrayList<>();

        @RegisterExtension
        final CdcSimulatorExtension own = new CdcSimulatorExtension();

        @ParameterizedTest
        @ValueSource(ints = {1, 2})
        void eachTestGetsAFreshSimulator(int id) {
            try (Sql sql = new Sql(own.jdbcUrl())) {
                assertThat(sql.error("CREATE TABLE fresh (id int) INSERT fresh VALUES (?)", id))
                        .isZero();
            }
            USED.add(own.jdbcUrl());
        }

        @AfterAll
        static void allHaveStopped() {
            assertThat(USED)
                    .isNotEmpty()
                    .allSatisfy(url -> assertThatThrownBy(
                                    () -> DriverManager.getConnection(url + ";loginTimeout=1;connectRetryCount=0"))
                            .isInstanceOf(SQLException.class));
        }
    }

    @Test
    void executeReportsAnErrorOfALaterStatement(CdcSimulator simulator) {
        assertThatThrownBy(() -> simulator.execute("SELECT 1; INSERT shared VALUES (3); SELECT * FROM absent"))
                .hasMessageStartingWith("Error 208")
                .hasCauseInstanceOf(SQLException.class);
    }

    @Test
    void theProcessServesUntilItsInputCloses() throws IOException, InterruptedException {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        CdcSimulator.class.getName())
                .start();
        try (BufferedReader output = process.inputReader(StandardCharsets.UTF_8);
                Sql sql = new Sql(output.readLine())) {
            assertThat(sql.value("SELECT DB_NAME()")).isEqualTo(CdcSimulator.DATABASE);
            process.getOutputStream().close();
            assertThat(process.waitFor()).isZero();
        } finally {
            process.destroyForcibly();
        }
    }
}
