package io.cdcsql.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.cdcsql.test.CdcSimulator;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.main.Main;
import org.apache.camel.spi.RoutePolicy;
import org.apache.camel.spi.RoutePolicyFactory;
import org.apache.camel.support.RoutePolicySupport;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.h2.tools.Server;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** A source, a topic and a destination of their own, and the processes that run the example's routes between them. */
final class Pipeline {
    private static final int PARTITIONS = 4;

    /** Columns that the two drivers would otherwise give as different classes. */
    private static final Map<String, Class<?>> READ_AS = Map.of(
            "clock", LocalTime.class, "stamp", LocalDateTime.class, "zoned", OffsetDateTime.class, "guid", UUID.class);

    final String topic = "changes-" + UUID.randomUUID();
    final CdcSimulator source;
    final JdbcTemplate destination;

    /** Why exchanges have failed, in the processes inside this JVM. */
    final List<Exception> failures = new CopyOnWriteArrayList<>();

    private final Broker broker;
    private final Map<String, String> settings = new HashMap<>();
    private final Deque<Runnable> stops = new ArrayDeque<>();

    Pipeline(Broker broker) throws Exception {
        this.broker = broker;
        broker.admin()
                .createTopics(List.of(new NewTopic(topic, PARTITIONS, (short) 1)))
                .all()
                .get();
        source = CdcSimulator.start();
        stops.push(source::close);
        source.execute("EXEC sys.sp_cdc_enable_db");

        String database = "mem:" + topic + ";DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=120000";
        destination = new JdbcTemplate(new DriverManagerDataSource("jdbc:h2:" + database));
        new ResourceDatabasePopulator(new ClassPathResource("sql/create-offsets.sql"))
                .execute(destination.getDataSource());
        Server h2 = Server.createTcpServer("-tcpPort", "0").start();
        stops.push(h2::stop);

        settings.put("erp.url", source.jdbcUrl());
        settings.put("dw.url", "jdbc:h2:tcp://127.0.0.1:" + h2.getPort() + "/" + database);
        settings.put("changes.topic", topic);
        settings.put("changes.group", topic);
        settings.put("changes.retryDelay", "200");
        settings.put("camel.component.kafka.brokers", broker.address());
        settings.put("camel.component.kafka.sessionTimeoutMs", "6000");
        settings.put("camel.component.kafka.heartbeatIntervalMs", "300");
        settings.put("camel.component.kafka.pollTimeoutMs", "200");
    }

    void table(String name, String columns) {
        source.execute(
                "CREATE TABLE " + name + " (" + columns + ")",
                "EXEC sys.sp_cdc_enable_table N'dbo', N'" + name + "', @role_name = NULL");
    }

    Main start(String routes) {
        return start(routes, Map.of(), new RoutePolicySupport() {
            @Override
            public void onExchangeDone(Route route, Exchange exchange) {
                if (exchange.getException() != null) {
                    failures.add(exchange.getException());
                }
            }
        });
    }

    Main start(String routes, Map<String, String> moreSettings, RoutePolicy observer) {
        Main main = new Main();
        settings.forEach(main::addOverrideProperty);
        moreSettings.forEach(main::addOverrideProperty);
        main.configure().withRoutesIncludePattern("routes/" + routes + ".yaml");
        main.bind("observer", (RoutePolicyFactory) (context, id, route) -> observer);
        stops.push(main::stop);
        main.start();
        return main;
    }

    /** In a JVM of its own, which can be killed. */
    Process fork(String routes) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                "-Dcamel.main.routesIncludePattern=routes/" + routes + ".yaml"));
        settings.forEach((name, value) -> command.add("-D" + name + "=" + value));
        command.add(Main.class.getName());
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(Path.of("target", "forked-" + routes + ".log").toFile())
                .start();
        stops.push(process::destroyForcibly);
        return process;
    }

    /** The members of the consumer group that have partitions. */
    List<MemberDescription> members() throws Exception {
        return broker.admin().describeConsumerGroups(List.of(topic)).all().get().get(topic).members().stream()
                .filter(member -> !member.assignment().topicPartitions().isEmpty())
                .toList();
    }

    Map<TopicPartition, Long> endOffsets() throws Exception {
        Map<TopicPartition, OffsetSpec> latest = IntStream.range(0, PARTITIONS)
                .boxed()
                .collect(Collectors.toMap(part -> new TopicPartition(topic, part), part -> OffsetSpec.latest()));
        Map<TopicPartition, Long> ends = new HashMap<>();
        broker.admin().listOffsets(latest).all().get().forEach((part, end) -> ends.put(part, end.offset()));
        return ends;
    }

    long published() throws Exception {
        return endOffsets().values().stream().mapToLong(Long::longValue).sum();
    }

    long committed() throws Exception {
        return broker.admin().listConsumerGroupOffsets(topic).partitionsToOffsetAndMetadata().get().values().stream()
                .mapToLong(position -> position.offset())
                .sum();
    }

    /** Waits until the group has committed all that is published, and the destination equals the source. */
    void awaitCopyOf(String table, String columns) {
        String select = "SELECT " + columns + " FROM " + table;
        List<List<Object>> expected =
                new JdbcTemplate(new DriverManagerDataSource(source.jdbcUrl())).query(select, Pipeline::row);
        assertThat(expected).isNotEmpty();
        await().ignoreExceptions().untilAsserted(() -> {
            assertThat(committed()).as("committed records").isEqualTo(published());
            assertThat(destination.query(select, Pipeline::row)).containsExactlyInAnyOrderElementsOf(expected);
        });
    }

    private static List<Object> row(ResultSet result, int unusedNumber) throws SQLException {
        List<Object> row = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
            String name = result.getMetaData().getColumnLabel(column);
            Class<?> type = READ_AS.get(name.toLowerCase(Locale.ROOT));
            Object value = type == null ? result.getObject(column) : result.getObject(column, type);
            row.add(value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value);
        }
        return row;
    }

    void stop() {
        stops.forEach(Runnable::run);
    }
}
