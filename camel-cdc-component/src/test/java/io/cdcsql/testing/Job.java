package io.cdcsql.testing;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcsql.flow.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.camel.Exchange;

/** Routes in the shape of an SSIS package, for one group. */
public final class Job {
    private final App app;
    private final String control;
    private final String id = UUID.randomUUID().toString();
    private final List<Received> received = new ArrayList<>();
    private RuntimeException failure;

    /** The control options are appended to each control step, and each source is the options of one {@code cdcsql:} step. */
    public Job(App app, String controlOptions, String... sources) {
        this.app = app;
        this.control = "cdcsql-control:g?" + controlOptions + (controlOptions.isEmpty() ? "" : "&") + "operation=";
        route("load", "markInitialLoadStart", "markInitialLoadEnd", sources);
        route("range", "getProcessingRange", "markProcessedRange", sources);
    }

    private void route(String name, String open, String close, String... sources) {
        app.routes(routes -> {
            var route = routes.from("direct:" + name + id).to(control + open);
            for (String source : sources) {
                route.to("cdcsql:g?" + source)
                        .split(routes.body())
                        .streaming()
                        .stopOnException()
                        .process(this::take)
                        .end();
            }
            route.to(control + close);
        });
    }

    private void take(Exchange part) {
        received.add(Received.of(part));
        RuntimeException once = failure;
        failure = null;
        if (once != null) {
            throw once;
        }
    }

    public List<Received> load() {
        return run("load");
    }

    public List<Received> range() {
        return run("range");
    }

    public List<String> rows() {
        return range().stream().map(Received::row).toList();
    }

    /** Runs a range or a load that fails at its first row. */
    public void fail(String route) {
        failure = new IllegalStateException("The destination is down");
        assertThatThrownBy(() -> run(route)).hasStackTraceContaining("The destination is down");
    }

    /** Runs one control operation, and returns the state string. */
    public String control(String operation) {
        return app.send(control + operation).getHeader("CDC_State", String.class);
    }

    public Status status() {
        return app.send(control + "status").getBody(Status.class);
    }

    private List<Received> run(String route) {
        received.clear();
        app.send("direct:" + route + id);
        return List.copyOf(received);
    }
}
