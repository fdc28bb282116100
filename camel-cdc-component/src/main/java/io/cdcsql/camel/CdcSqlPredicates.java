package io.cdcsql.camel;

import io.cdcsql.model.CdcException;
import io.cdcsql.model.Change;
import io.cdcsql.model.Operation;
import java.util.EnumSet;
import java.util.Set;
import org.apache.camel.Message;
import org.apache.camel.Predicate;

/** Ready predicates for {@code choice()}, in place of the SSIS CDC Splitter. */
public final class CdcSqlPredicates {
    private CdcSqlPredicates() {}

    /** Operation 1. */
    public static Predicate isDelete() {
        return is(Operation.DELETE);
    }

    /** Operation 2, which loaded rows have too. */
    public static Predicate isInsert() {
        return is(Operation.INSERT);
    }

    /** Operation 3: a row's old values. */
    public static Predicate isBeforeUpdate() {
        return is(Operation.BEFORE_UPDATE);
    }

    /** Operation 4: a row's new values. */
    public static Predicate isUpdate() {
        return is(Operation.UPDATE);
    }

    /** Operation 5. */
    public static Predicate isMerge() {
        return is(Operation.MERGE);
    }

    /** Operations 2, 4 and 5: the row exists with these values. Upserting on these survives a repeat. */
    public static Predicate isUpsert() {
        return is(Operation.INSERT, Operation.UPDATE, Operation.MERGE);
    }

    /** Operations 3, 4 and 5, as the Splitter's update output. */
    public static Predicate isUpdateOutput() {
        return is(Operation.BEFORE_UPDATE, Operation.UPDATE, Operation.MERGE);
    }

    public static Predicate isReprocessing() {
        return exchange -> exchange.getMessage().getHeader(CdcSqlConstants.REPROCESSING, false, Boolean.class);
    }

    public static Predicate isInitialLoad() {
        return exchange -> exchange.getMessage().getHeader(CdcSqlConstants.INITIAL_LOAD, false, Boolean.class);
    }

    private static Predicate is(Operation first, Operation... others) {
        Set<Operation> wanted = EnumSet.of(first, others);
        return exchange -> wanted.contains(operation(exchange.getMessage()));
    }

    /** The parts of a split list have no header of their own, but each is a {@link Change}. */
    private static Operation operation(Message message) {
        Integer code = message.getHeader(CdcSqlConstants.OPERATION, Integer.class);
        if (code != null) {
            return Operation.of(code, "the message's header");
        }
        if (message.getBody() instanceof Change change) {
            return change.operation();
        }
        throw new CdcException("The message has no header __$operation. To route lists, set batchBy=operation.");
    }
}
