package io.cdcsql.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcsql.test.CdcSimulator;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.component.kafka.KafkaConstants;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** The statement that lets each record through once, on each kind of destination. */
class OffsetsTest {
    @Test
    void onH2() throws Exception {
        admitsEachRecordOnceAndNoneAfterAGap(new DriverManagerDataSource("jdbc:h2:mem:offsets;DB_CLOSE_DELAY=-1"));
    }

    @Test
    void onPostgresql() throws Exception {
        try (EmbeddedPostgres postgres = EmbeddedPostgres.builder()
                .setServerConfig("listen_addresses", "127.0.0.1")
                .start()) {
            admitsEachRecordOnceAndNoneAfterAGap(postgres.getPostgresDatabase());
        }
    }

    @Test
    void onTheSimulator() throws Exception {
        try (CdcSimulator server = CdcSimulator.start()) {
            admitsEachRecordOnceAndNoneAfterAGap(new DriverManagerDataSource(server.jdbcUrl()));
        }
    }

    private static void admitsEachRecordOnceAndNoneAfterAGap(DataSource destination) throws Exception {
        new ResourceDatabasePopulator(new ClassPathResource("sql/create-offsets.sql")).execute(destination);
        try (DefaultCamelContext context = new DefaultCamelContext()) {
            context.getRegistry().bind("dw", destination);
            context.start();
            ProducerTemplate template = context.createProducerTemplate();

            assertThat(admits(template, 0, 100)).isTrue();
            assertThat(admits(template, 1, 101)).isTrue();
            assertThat(admits(template, 1, 101)).as("a repeat").isFalse();
            assertThat(admits(template, 0, 100)).as("a replay").isFalse();
            assertThatThrownBy(() -> admits(template, 3, 103)).message().containsIgnoringCase("no_record_was_missed");
            assertThat(admits(template, 0, 200)).as("a re-created topic").isTrue();
            assertThat(admits(template, 1, 201)).isTrue();
        }
    }

    private static boolean admits(ProducerTemplate template, long offset, long timestamp) throws Exception {
        Map<String, Object> record = Map.of(
                KafkaConstants.TOPIC,
                "changes",
                KafkaConstants.PARTITION,
                0,
                KafkaConstants.OFFSET,
                offset,
                KafkaConstants.TIMESTAMP,
                timestamp);
        Exchange exchange = template.send(
                "sql:classpath:sql/advance-offset.sql?dataSource=#dw",
                sent -> sent.getIn().getHeaders().putAll(record));
        if (exchange.getException() != null) {
            throw exchange.getException();
        }
        return exchange.getMessage().getHeader("CamelSqlUpdateCount", Integer.class) != 0;
    }
}
