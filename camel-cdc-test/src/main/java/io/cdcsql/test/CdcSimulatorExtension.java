package io.cdcsql.test;

import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives JUnit 5 tests a {@link CdcSimulator}, through {@link #simulator()} or as a parameter.
 *
 * <p>In an instance field each test gets a fresh one. In a static field, or with {@code @ExtendWith} on the class, the
 * tests of the class share one, and its faults are cleared after each. The simulator starts at its first use, so it
 * is there for whatever runs before this extension, such as the route builder of {@code CamelTestSupport}.
 */
public final class CdcSimulatorExtension
        implements BeforeAllCallback, AfterEachCallback, AfterAllCallback, ParameterResolver {
    private @Nullable CdcSimulator simulator;
    private int enclosingClasses;

    public CdcSimulatorExtension() {}

    public synchronized CdcSimulator simulator() {
        if (simulator == null) {
            simulator = CdcSimulator.start();
        }
        return simulator;
    }

    /** Short for {@code simulator().jdbcUrl()}. */
    public String jdbcUrl() {
        return simulator().jdbcUrl();
    }

    /** Short for {@code simulator().execute(tsql)}. */
    public void execute(String... tsql) {
        simulator().execute(tsql);
    }

    /** Short for {@code simulator().capture()}. */
    public void capture() {
        simulator().capture();
    }

    @Override
    public synchronized void beforeAll(ExtensionContext context) {
        enclosingClasses++;
    }

    @Override
    public synchronized void afterEach(ExtensionContext context) {
        if (enclosingClasses == 0) {
            stopAfter(context);
        } else if (simulator != null) {
            simulator.clearFaults();
        }
    }

    @Override
    public synchronized void afterAll(ExtensionContext context) {
        if (--enclosingClasses == 0) {
            stopAfter(context);
        }
    }

    /** The store is closed after every callback, so routes and pools stop while their server is still there. */
    private void stopAfter(ExtensionContext context) {
        context.getStore(ExtensionContext.Namespace.create(this)).put(this, (AutoCloseable) this::stop);
    }

    private synchronized void stop() {
        if (simulator != null) {
            simulator.close();
            simulator = null;
        }
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == CdcSimulator.class;
    }

    @Override
    public CdcSimulator resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return simulator();
    }
}
