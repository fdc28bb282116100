package io.cdcsql.proof;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.jdbc.datasource.AbstractDataSource;

/**
 * Connections of the real driver, with a say for the test around every statement and commit. It pools them itself, because
 * a real pool tests and replaces connections by the clock, and a seed would not replay.
 */
final class Wire extends AbstractDataSource {
    /** Runs a statement or a commit, or does not. */
    interface Tap {
        Object around(Wire wire, boolean query, Callable<Object> call) throws Exception;
    }

    private final String url;
    private final Tap tap;
    private final List<Connection> open = new ArrayList<>();
    private final Deque<Connection> idle = new ArrayDeque<>();
    private boolean dead;

    Wire(String url, Tap tap) {
        this.url = url;
        this.tap = tap;
    }

    static SQLException lost() {
        return new SQLException("Connection reset", "08S01");
    }

    /** Closes every connection, which rolls back what is open. */
    synchronized void cut() {
        for (Connection connection : open) {
            try {
                if (!connection.isClosed() && !connection.getAutoCommit()) {
                    // Now, and not whenever the server notices.
                    connection.rollback();
                }
                connection.close();
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }
        open.clear();
        idle.clear();
    }

    /** As {@link #cut}, and for good: whatever the application still tries reaches no database. */
    synchronized void kill() {
        dead = true;
        cut();
    }

    @Override
    public synchronized Connection getConnection() throws SQLException {
        if (dead) {
            throw lost();
        }
        if (idle.isEmpty()) {
            idle.push(DriverManager.getConnection(url));
            open.add(idle.peek());
        }
        Connection real = idle.pop();
        AtomicBoolean returned = new AtomicBoolean();
        return proxy(Connection.class, (self, method, arguments) -> {
            if (method.getName().equals("close")) {
                if (!returned.getAndSet(true)) {
                    giveBack(real);
                }
                return null;
            }
            Object result = invoke(real, real, method, arguments);
            return result instanceof Statement
                    ? proxy(method.getReturnType(), (statement, call, values) -> invoke(real, result, call, values))
                    : result;
        });
    }

    @Override
    public Connection getConnection(String user, String password) {
        throw new UnsupportedOperationException();
    }

    private synchronized void giveBack(Connection real) throws SQLException {
        if (!real.isClosed()) {
            if (!real.getAutoCommit()) {
                real.rollback();
                real.setAutoCommit(true);
            }
            idle.push(real);
        }
    }

    private Object invoke(Connection real, Object target, Method method, Object[] arguments) throws Exception {
        String name = method.getName();
        Callable<Object> call = () -> {
            try {
                return method.invoke(target, arguments);
            } catch (InvocationTargetException e) {
                throw (Exception) e.getCause();
            }
        };
        return (name.startsWith("execute") || name.equals("commit")) && !real.isClosed()
                ? tap.around(this, name.equals("executeQuery"), call)
                : call.call();
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(
                Wire.class.getClassLoader(),
                new Class<?>[] {type},
                (self, method, arguments) -> method.getName().equals("equals")
                        ? self == arguments[0]
                        : handler.invoke(self, method, arguments)));
    }
}
