package io.cdcsql.camel;

import static java.util.Objects.requireNonNull;

import io.cdcsql.flow.Replaced;
import io.cdcsql.model.Names;
import io.cdcsql.model.SetupException;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.annotations.Component;
import org.apache.camel.support.HealthCheckComponent;

/** The scheme {@code cdcsql}. It also holds what all the schemes share: default options, pools and running groups. */
@Component(CdcSqlConstants.SOURCE)
public final class CdcSqlComponent extends HealthCheckComponent {
    @Metadata(description = "The connection and state options for every endpoint that does not set its own.")
    private CdcSqlConfiguration configuration = new CdcSqlConfiguration();

    private final List<ReloadListener> reloadListeners = new CopyOnWriteArrayList<>();
    private final Monitors monitors = new Monitors(this);
    private final Pools pools = new Pools();
    private final QueueWatcher queueWatcher = new QueueWatcher();
    private final Map<String, CdcSqlConsumer> consumers = new ConcurrentHashMap<>();

    static CdcSqlComponent of(CamelContext context) {
        return requireNonNull(context.getComponent(CdcSqlConstants.SOURCE, CdcSqlComponent.class));
    }

    @Override
    protected Endpoint createEndpoint(String uri, String remaining, Map<String, Object> parameters) throws Exception {
        CdcSqlEndpoint endpoint = new CdcSqlEndpoint(Options.withoutUrl(uri), this);
        endpoint.setName(Options.groupName(remaining));
        endpoint.setColumns(Options.extract(parameters, "columns."));
        endpoint.setCaptureInstance(Options.extract(parameters, "captureInstance."));
        setProperties(endpoint, parameters);
        return endpoint;
    }

    /** The consumers that are started. */
    public Collection<CdcSqlConsumer> consumers() {
        return List.copyOf(consumers.values());
    }

    /** Names that differ only in case are one row in a state table that ignores case. */
    void claim(String name, CdcSqlConsumer consumer) {
        CdcSqlConsumer other = consumers.putIfAbsent(name.toLowerCase(Locale.ROOT), consumer);
        if (other != null && other != consumer) {
            throw new SetupException("Route " + other.getRouteId() + " already consumes the group '"
                    + Names.printable(name) + "'. Give each consumer a name of its own.");
        }
    }

    void release(CdcSqlConsumer consumer) {
        consumers.values().remove(consumer);
    }

    List<ReloadListener> reloadListeners() {
        return reloadListeners;
    }

    void announce(String routeId, List<Replaced> tables) {
        tables.forEach(table -> reloadListeners.forEach(listener -> listener.tableReplaced(routeId, table)));
    }

    Optional<CdcSqlConsumer> consumer(String name) {
        return Optional.ofNullable(consumers.get(name.toLowerCase(Locale.ROOT)));
    }

    Monitors monitors() {
        return monitors;
    }

    Pools pools() {
        return pools;
    }

    /** Says whether the context has any. */
    boolean watchQueues() {
        return queueWatcher.watchIfQueuesAreUsed(getCamelContext());
    }

    @Override
    protected void doStop() throws Exception {
        pools.close();
        super.doStop();
    }

    public CdcSqlConfiguration getConfiguration() {
        return configuration;
    }

    public void setConfiguration(CdcSqlConfiguration configuration) {
        this.configuration = configuration;
    }
}
