package io.cdcsql.model;

/** The stored state is damaged, forbids the operation, or was changed by somebody else. It is left as it was. */
public final class StateException extends CdcException {
    private static final long serialVersionUID = 1L;

    public StateException(String message) {
        super(message);
    }
}
