package io.cdcsql.model;

import org.jspecify.annotations.Nullable;

/** A failure of this component. The message says what happened and what to do next, and holds no row value. */
public class CdcException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public CdcException(String message) {
        super(message);
    }

    public CdcException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
