package io.cdcsql.replicator;

import io.cdcsql.camel.CdcSqlConsumer;
import io.cdcsql.camel.CdcSqlEndpoint;
import io.cdcsql.camel.CdcSqlEvent;
import io.cdcsql.flow.Status;
import io.cdcsql.flow.Summary;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.spi.CamelEvent;
import org.apache.camel.spi.ExceptionHandler;
import org.apache.camel.support.SimpleEventNotifierSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The command {@code run}. Nothing probes this process's health, so it ends when only a person can help. */
final class Run implements ExceptionHandler {
    private static final Logger LOG = LoggerFactory.getLogger(Run.class);
    private static final Duration REPORT_EVERY = Duration.ofMinutes(1);
    private static final String ROUTE = "replica";

    private final Replica replica;
    private final BlockingQueue<Failure> fatal = new LinkedBlockingQueue<>();
    private final AtomicLong changes = new AtomicLong();

    Run(Replica replica) {
        this.replica = replica;
    }

    /** Returns only with a failure. A signal ends the process after a clean stop, which frees the lease. */
    Failure untilStopped() throws Exception {
        CamelContext camel = replica.camel();
        CdcSqlEndpoint source = replica.source();
        source.setExceptionHandler(this);
        RouteBuilder.addRoutes(camel, route -> route.from(source).routeId(ROUTE).to(replica.sink("apply")));
        camel.getManagementStrategy().addEventNotifier(new SimpleEventNotifierSupport() {
            @Override
            public void notify(CamelEvent event) {
                if (event instanceof CdcSqlEvent completed) {
                    note(completed.getSource());
                }
            }
        });
        Runtime.getRuntime().addShutdownHook(new Thread(replica::close, "stop"));
        camel.start();
        LOG.info("Started. Stop with Ctrl+C or SIGTERM; the next run carries on from there");

        CdcSqlConsumer consumer = (CdcSqlConsumer) camel.getRoute(ROUTE).getConsumer();
        while (true) {
            Failure failure = fatal.poll(REPORT_EVERY.toSeconds(), TimeUnit.SECONDS);
            if (failure != null) {
                return failure;
            }
            consumer.status().ifPresent(this::report);
        }
    }

    private void note(Summary summary) {
        if (summary.kind() == Summary.Kind.LOAD) {
            LOG.info("The load is complete, with {} rows. Following changes", summary.total());
        } else {
            changes.addAndGet(summary.total());
        }
    }

    private void report(Status status) {
        LOG.info(
                "{} changes applied in the last minute; lag {} s",
                changes.getAndSet(0),
                status.lag().toSeconds());
        status.captureStall(replica.maxCaptureDelay()).ifPresent(LOG::warn);
    }

    @Override
    public void handleException(Throwable thrown) {
        Failure failure = Failure.of(thrown);
        if (failure.isFinal()) {
            fatal.add(failure);
        } else {
            LOG.warn("{} Trying again", failure.message());
        }
    }

    @Override
    public void handleException(String message, Throwable thrown) {
        handleException(thrown);
    }

    @Override
    public void handleException(String message, @Nullable Exchange exchange, Throwable thrown) {
        handleException(thrown);
    }
}
