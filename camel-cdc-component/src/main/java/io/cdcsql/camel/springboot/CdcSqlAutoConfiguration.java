package io.cdcsql.camel.springboot;

import io.cdcsql.model.Names;
import io.cdcsql.model.SetupException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.spi.CamelContextCustomizer;
import org.apache.camel.support.PropertyBindingSupport;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Applies {@code camel.component.<scheme>.*}, which Camel on Spring Boot leaves to each component's starter. */
@AutoConfiguration
public class CdcSqlAutoConfiguration {
    private static final List<String> SCHEMES = List.of("cdcsql", "cdcsql-control", "cdcsql-sink");

    /** For the context and not for each component, so that a wrong key fails the start even if no route uses it yet. */
    @Bean
    CamelContextCustomizer cdcSqlProperties(Environment environment) {
        return context -> SCHEMES.forEach(scheme -> Binder.get(environment)
                .bind(prefix(scheme), Bindable.mapOf(String.class, String.class))
                .ifBound(properties -> apply(context, scheme, properties)));
    }

    private static void apply(CamelContext context, String scheme, Map<String, String> properties) {
        Component component = context.getComponent(scheme, true, false);
        // The binder lists the sources by precedence, so of several spellings of one option the first counts.
        Map<String, String> keys = new HashMap<>();
        properties.keySet().forEach(key -> keys.putIfAbsent(option(key), key));
        keys.forEach((option, key) -> {
            // Not "mandatory": Camel's own error quotes the value, which may be a password under a mistyped key.
            boolean known = PropertyBindingSupport.build()
                    .withConfigurer(component.getComponentPropertyConfigurer())
                    .withIgnoreCase(true)
                    .withReflection(false)
                    .bind(context, component, option, properties.get(key));
            if (!known) {
                throw new SetupException(prefix(scheme) + "." + Names.printable(key) + " is not an option of the "
                        + scheme + " component. Check its spelling. Connection and state options go under "
                        + prefix("cdcsql") + ", and an endpoint's own, such as tables, in its URI.");
            }
        });
    }

    /** One name for state-table, stateTable, and the state.table that the binder makes of STATE_TABLE. */
    private static String option(String key) {
        return key.toLowerCase(Locale.ROOT).replaceAll("^configuration\\.|[-_.]", "");
    }

    private static String prefix(String scheme) {
        return "camel.component." + scheme;
    }
}
