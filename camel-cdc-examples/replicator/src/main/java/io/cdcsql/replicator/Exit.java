package io.cdcsql.replicator;

/** The exit codes. 1 is also what the JVM gives when it cannot start. */
enum Exit {
    OK(0),
    FAILED(1),
    USAGE(2),
    PREREQUISITE(3),
    GAP(4),
    OUTAGE(5),
    MISMATCH(6);

    final int code;

    Exit(int code) {
        this.code = code;
    }
}
