package io.cdcsql.camel;

import io.cdcsql.flow.Follower;
import io.cdcsql.flow.Group;
import io.cdcsql.flow.Inspection;
import io.cdcsql.model.Problems;
import io.cdcsql.source.Selection;
import io.cdcsql.state.GroupState;
import io.cdcsql.state.JdbcStateStore;
import io.cdcsql.state.Lease;
import io.cdcsql.state.Phase;
import io.cdcsql.state.Stored;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a consumer has once its checks have passed and its state tables exist. */
record Session(JdbcStateStore store, Lease lease, Follower follower) {
    private static final Logger LOG = LoggerFactory.getLogger(CdcSqlConsumer.class);

    /** Reports every failed prerequisite together, before anything is written. */
    static Session open(
            CdcSqlEndpoint endpoint,
            Connections connections,
            Selection selection,
            Follower.Options options,
            Executor readAhead) {
        String name = endpoint.getName();
        Problems problems = new Problems();
        new Inspection(name, connections.source()).checkTables(selection, problems);
        problems.check(() -> connections.store().tables().check());
        problems.throwIfAny();

        JdbcStateStore store = connections.store();
        Follower follower = new Follower(new Group(name, connections.source(), store), selection, options, readAhead);
        GroupState state = store.peek().state();
        if (state.phase() == Phase.INITIAL) {
            follower.start(state);
        } else {
            state.cdc().position();
        }
        store.tables().createIfMissing();
        return new Session(store, new Lease(name, store.tables(), endpoint.getLeaseDuration()), follower);
    }

    /** The state, if this consumer holds the lease or can take it; otherwise it is a standby. */
    Optional<Stored> readAsHolder() {
        Stored stored = store.read();
        if (!lease.covers(stored) && lease.tryAcquire(stored)) {
            stored = store.read();
        }
        return Optional.of(stored).filter(lease::covers);
    }

    void renewLease() {
        try {
            lease.renew();
        } catch (RuntimeException e) {
            LOG.warn("The lease could not be renewed, and nothing is sent once it has lapsed: {}", e.getMessage());
        }
    }

    void releaseLease() {
        try {
            lease.release();
        } catch (RuntimeException e) {
            LOG.warn("The lease could not be given up, so a standby waits until it has lapsed: {}", e.getMessage());
        }
    }
}
