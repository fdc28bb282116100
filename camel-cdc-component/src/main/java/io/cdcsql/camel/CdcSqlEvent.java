package io.cdcsql.camel;

import io.cdcsql.flow.Summary;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.CamelEvent;
import org.slf4j.LoggerFactory;

/** The Camel event for a completed range or load. Its source is the {@link Summary}. */
public final class CdcSqlEvent implements CamelEvent {
    private final Summary summary;
    private long timestamp = System.currentTimeMillis();

    private CdcSqlEvent(Summary summary) {
        this.summary = summary;
    }

    /** The state has moved by now, so a listener that fails must not make the run look failed. */
    static void raise(CamelContext context, Summary summary) {
        try {
            context.getManagementStrategy().notify(new CdcSqlEvent(summary));
        } catch (Exception e) {
            LoggerFactory.getLogger(CdcSqlEvent.class).warn("An event notifier failed", e);
        }
    }

    @Override
    public Type getType() {
        return Type.Custom;
    }

    @Override
    public Summary getSource() {
        return summary;
    }

    @Override
    public long getTimestamp() {
        return timestamp;
    }

    @Override
    public void setTimestamp(long timestamp) {
        this.timestamp = timestamp;
    }

    @Override
    public String toString() {
        return summary.toString();
    }
}
