package io.cdcsql.proof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A Java process on the tests' class path. */
final class Jvm implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(15);

    private static final int KILLED = 128 + 9;

    private final Path log;
    private final Process process;

    Jvm(Path directory, List<String> options, Class<?> main, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(options);
        command.add(main.getName());
        command.addAll(List.of(arguments));
        log = Files.createTempFile(directory, main.getSimpleName(), ".log");
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** For a child's {@code main}, so that it cannot outlive the test. */
    static void endWithParent() {
        var unused = ProcessHandle.current()
                .parent()
                .orElseThrow()
                .onExit()
                .thenRun(() -> Runtime.getRuntime().halt(1));
    }

    /** The first line of its output that has this text; fails if the process ends without one. */
    String awaitLine(String text) {
        await().atMost(PATIENCE).until(() -> !process.isAlive() || line(text).isPresent());
        return line(text).orElseThrow(() -> new AssertionError("The process ended with:\n" + output()));
    }

    void requireAlive() {
        assertThat(process.isAlive())
                .withFailMessage(() -> "The process ended with:\n" + output())
                .isTrue();
    }

    /** SIGKILL. */
    void kill() throws InterruptedException {
        assertThat(process.destroyForcibly().waitFor()).isEqualTo(KILLED);
    }

    void signal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    private Optional<String> line(String text) {
        return output().lines().filter(line -> line.contains(text)).findFirst();
    }

    private String output() {
        try {
            return Files.readString(log);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
