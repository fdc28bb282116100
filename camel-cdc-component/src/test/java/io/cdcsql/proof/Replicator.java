package io.cdcsql.proof;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.cdcsql.testing.Received;
import io.cdcsql.testing.Rig;
import java.io.IOException;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** A consumer as a process of its own. It notes in PostgreSQL what it is sent, outside any transaction. */
final class Replicator implements Pipeline.Observer {
    static final ObjectMapper JSON = new ObjectMapper();
    static final String POLLED = "The first poll has ended";
    static final String TABLE = "CREATE TABLE sent (id bigserial PRIMARY KEY, life int, content text)";

    private static final Duration LEASE = Duration.ofSeconds(5);

    private final int life;
    private final JdbcTemplate notes;
    private long run;

    private Replicator(int life, DataSource notes) {
        this.life = life;
        this.notes = new JdbcTemplate(notes);
        this.run = (long) life << 32;
    }

    /** The arguments are a number for this life, the plan, and the URLs of source and destination. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Jvm.endWithParent();
        Rig pools = new Rig();
        Replicator replicator = new Replicator(Integer.parseInt(arguments[0]), pools.pool(arguments[3]));
        Plan plan = JSON.readValue(arguments[1], Plan.class);
        try (Pipeline pipeline =
                new Pipeline(plan, pools.pool(arguments[2]), pools.pool(arguments[3]), LEASE, replicator)) {
            replicator.poll(pipeline);
            System.out.println(POLLED);
            while (true) {
                Thread.sleep(50);
                replicator.poll(pipeline);
            }
        }
    }

    private void poll(Pipeline pipeline) {
        run++;
        pipeline.run(false).ifPresent(System.out::println);
    }

    @Override
    public long entered(int range, Received message) {
        long id = notes.queryForObject("SELECT nextval('sent_id_seq')", Long.class);
        String content = JSON.valueToTree(Sent.of(id, run, range, message)).toString();
        notes.update("INSERT INTO sent VALUES (?, ?, ?)", id, life, content);
        return id;
    }

    /** A test that takes this lock holds the process in the middle of an exchange. */
    @Override
    public void writing() {
        notes.execute("SELECT pg_advisory_xact_lock(" + life + ")");
    }
}
