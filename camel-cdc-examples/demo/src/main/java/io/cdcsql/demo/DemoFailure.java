package io.cdcsql.demo;

/** An example cannot run, or its outcome is wrong. The message is written for the terminal. */
public final class DemoFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public DemoFailure(String message) {
        super(message);
    }
}
