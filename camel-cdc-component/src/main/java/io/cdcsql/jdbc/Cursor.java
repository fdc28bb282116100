package io.cdcsql.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** An open result, and the connection that it occupies. */
public final class Cursor implements AutoCloseable {
    private final Database database;
    private final Connection connection;
    private final PreparedStatement statement;
    private final ResultSet rows;
    private boolean ended;
    private boolean closed;

    Cursor(Database database, Connection connection, PreparedStatement statement, ResultSet rows) {
        this.database = database;
        this.connection = connection;
        this.statement = statement;
        this.rows = rows;
    }

    /** Reads the next row; null at the end, when the connection is given back. */
    public <T> @Nullable T next(Sql.Row<T> reader) {
        try {
            if (!ended && rows.next()) {
                return reader.read(rows);
            }
        } catch (SQLException e) {
            throw database.failure(e);
        }
        ended = true;
        close();
        return null;
    }

    public boolean hasEnded() {
        return ended;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        try (statement) {
            if (!ended) {
                // Closing alone would read and discard the rest.
                statement.cancel();
            }
        } catch (SQLException e) {
            LoggerFactory.getLogger(Cursor.class).debug("An abandoned result could not be closed", e);
        } finally {
            database.release(connection);
        }
    }
}
