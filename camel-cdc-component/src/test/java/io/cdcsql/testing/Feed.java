package io.cdcsql.testing;

import io.cdcsql.camel.CdcSqlConsumer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.support.LoggingExceptionHandler;

/** A consumer's route, and what it has received. */
public final class Feed {
    private final CamelContext context;
    private final String routeId;
    private final List<Received> received = Collections.synchronizedList(new ArrayList<>());

    Feed(CamelContext context, String routeId) {
        this.context = context;
        this.routeId = routeId;
    }

    void record(Exchange exchange) {
        received.add(Received.of(exchange));
    }

    public String routeId() {
        return routeId;
    }

    public CdcSqlConsumer consumer() {
        return (CdcSqlConsumer) context.getRoute(routeId).getConsumer();
    }

    /** Runs one poll on this thread, which must succeed, and returns what has arrived since the last look. */
    public List<Received> poll() {
        Optional<Throwable> failure = tryPoll();
        if (failure.isPresent()) {
            throw new AssertionError("The poll failed", failure.get());
        }
        return take();
    }

    /** As {@link #poll}, with each row as its {@link Received#row()}. */
    public List<String> rows() {
        return poll().stream().map(Received::row).toList();
    }

    /** Runs one poll, which must fail. What arrived before the failure stays for {@link #take}. */
    public Throwable failingPoll() {
        return tryPoll().orElseThrow(() -> new AssertionError("The poll succeeded, with " + take()));
    }

    public Optional<Throwable> tryPoll() {
        AtomicReference<Throwable> failure = new AtomicReference<>();
        consumer().setExceptionHandler(new LoggingExceptionHandler(context, Feed.class) {
            @Override
            public void handleException(String message, Exchange exchange, Throwable exception) {
                failure.set(exception);
            }
        });
        consumer().run();
        return Optional.ofNullable(failure.get());
    }

    public List<Received> take() {
        synchronized (received) {
            List<Received> taken = List.copyOf(received);
            received.clear();
            return taken;
        }
    }

    public HealthCheck.Result readiness() {
        return consumer().getHealthCheck().call();
    }

    /** Stops the route gracefully and removes it, so that another can take its name. */
    public void stop() {
        try {
            context.getRouteController().stopRoute(routeId);
            context.removeRoute(routeId);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
