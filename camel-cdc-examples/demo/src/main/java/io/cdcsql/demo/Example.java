package io.cdcsql.demo;

import java.io.PrintStream;

/** A whole run in a scratch database. It throws {@link DemoFailure} if the outcome is wrong. */
public interface Example {
    void run(Scratch source, PrintStream out);
}
