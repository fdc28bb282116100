package io.cdcsql.camel;

import io.cdcsql.model.CdcException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.apache.camel.Exchange;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/** The outcome of the exchanges of one range or page, including what they have left in queues such as {@code seda:}. */
final class Completions {
    /** The exchange property through which copies of an exchange, too, find where to report. */
    static final String PROPERTY = "CamelCdcSqlCompletions";

    private static final long CHECK_EVERY_MILLIS = 20;

    private volatile int queued;
    private volatile @Nullable Throwable failure;

    /** Notes the outcome of an exchange whose routing has ended. An exception that the route handled is no failure. */
    void judge(Exchange exchange) {
        Throwable cause = exchange.getException();
        // A rollback mark and an interrupt both end an exchange early without failing it.
        if (cause == null && (exchange.isRollbackOnly() || exchange.isRollbackOnlyLast())) {
            cause = new CdcException("The route marked the exchange for rollback.");
        } else if (cause == null && exchange.getExchangeExtension().isInterrupted()) {
            cause = new CdcException("The exchange was interrupted.");
        }
        if (cause != null && failure == null) {
            failure = cause;
        }
    }

    @Nullable
    Throwable failure() {
        return failure;
    }

    /** For an exchange that is about to be queued. The queue hands the callback over to the copy that it keeps. */
    synchronized Queued enqueue(Exchange exchange) {
        queued++;
        Queued callback = new Queued();
        exchange.getExchangeExtension().addOnCompletion(callback);
        return callback;
    }

    /** Waits until fewer than so many are queued; false if it was told to give up first. */
    boolean awaitFewerQueuedThan(long limit, BooleanSupplier keepWaiting) {
        while (queued >= limit) {
            if (!keepWaiting.getAsBoolean()) {
                return false;
            }
            try {
                synchronized (this) {
                    if (queued >= limit) {
                        wait(CHECK_EVERY_MILLIS);
                    }
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return false;
            }
        }
        return true;
    }

    int queued() {
        return queued;
    }

    private synchronized void dequeue() {
        queued--;
        notifyAll();
    }

    final class Queued extends SynchronizationAdapter {
        private final AtomicBoolean settled = new AtomicBoolean();

        @Override
        public void onDone(Exchange exchange) {
            if (settled.compareAndSet(false, true)) {
                judge(exchange);
                dequeue();
            }
        }

        /** The queue did not take it, and the sender has the exception. */
        void refused() {
            if (settled.compareAndSet(false, true)) {
                dequeue();
            }
        }
    }
}
