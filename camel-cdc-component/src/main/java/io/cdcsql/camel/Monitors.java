package io.cdcsql.camel;

import io.cdcsql.flow.Summary;
import io.cdcsql.model.Names;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.management.ObjectName;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.ManagementAgent;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The monitors of a context's groups. Each lives as long as the context, so its counts outlast a route's restart. */
final class Monitors {
    private static final Logger LOG = LoggerFactory.getLogger(Monitors.class);

    private final CdcSqlComponent component;
    private final Map<String, GroupMonitor> groups = new ConcurrentHashMap<>();

    Monitors(CdcSqlComponent component) {
        this.component = component;
    }

    List<GroupMonitor> all() {
        return groups.values().stream()
                .sorted(Comparator.comparing(GroupMonitor::getGroup))
                .toList();
    }

    GroupMonitor of(String group) {
        GroupMonitor created =
                new GroupMonitor(group, () -> component.consumer(group).flatMap(CdcSqlConsumer::status));
        GroupMonitor known = groups.putIfAbsent(group, created);
        if (known != null) {
            return known;
        }
        CamelContext context = component.getCamelContext();
        try {
            ManagementAgent jmx = context.getManagementStrategy().getManagementAgent();
            if (jmx != null) {
                jmx.register(
                        created,
                        new ObjectName(jmx.getMBeanObjectDomainName() + ":context=" + context.getManagementName()
                                + ",type=cdcsql,name=" + ObjectName.quote(group)));
            }
            if (context.getClassResolver()
                            .resolveClass(
                                    "io.micrometer.core.instrument.MeterRegistry",
                                    getClass().getClassLoader())
                    != null) {
                Meters.bind(created, context);
            }
        } catch (Exception e) {
            LOG.warn("The figures of group '{}' cannot be published", Names.printable(group), e);
        }
        return created;
    }

    /** The state has moved by now, so a listener that fails must not make the run look failed. */
    void completed(Summary summary) {
        try {
            of(summary.group()).completed(summary);
            component.getCamelContext().getManagementStrategy().notify(new CdcSqlEvent(summary));
        } catch (Exception e) {
            LOG.warn("An event notifier failed", e);
        }
    }
}
