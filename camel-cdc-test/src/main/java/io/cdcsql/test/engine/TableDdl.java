package io.cdcsql.test.engine;

import io.cdcsql.test.query.Located;
import io.cdcsql.test.store.Database;
import io.cdcsql.test.store.LogRecord;
import io.cdcsql.test.store.Shape;
import io.cdcsql.test.store.Table;
import io.cdcsql.test.tsql.Ddl;
import io.cdcsql.test.tsql.ObjectName;
import io.cdcsql.test.types.SqlError;
import java.util.List;

/** Creates, truncates and drops tables. */
record TableDdl(Session session) {
    /** Returns false if the statement is not about a table. */
    boolean run(Ddl statement) {
        if (statement instanceof Ddl.CreateTable create) {
            create(create);
        } else if (statement instanceof Ddl.AlterTable alter) {
            new TableChange(session, alterable(session, alter.name(), 4902)).alter(alter.alteration(), alter.text());
        } else if (statement instanceof Ddl.DropTable drop) {
            if (!drop.ifExists() || session.visibleTable(drop.name()) != null) {
                drop(alterable(session, drop.name(), 3701));
            }
        } else if (statement instanceof Ddl.Truncate truncate) {
            truncate(alterable(session, truncate.name(), 4701));
        } else {
            return false;
        }
        return true;
    }

    static Located alterable(Session session, ObjectName name, int errorNumber) {
        Database database = session.databaseOf(name);
        Table table = session.visibleTable(name);
        if (database == null
                || table == null
                || !database.security().allows(session.userIn(database), "ALTER", table.shape())) {
            throw new SqlError(
                    errorNumber,
                    "Cannot find the object \"" + name
                            + "\" because it does not exist or you do not have permissions.");
        }
        database.requireWritable();
        return new Located(database, table);
    }

    private void create(Ddl.CreateTable statement) {
        ObjectName name = statement.name();
        Database database = session.databaseOf(name);
        if (database == null) {
            throw new SqlError(2702, "Database '" + name.database() + "' does not exist.");
        }
        database.requireWritable();
        String user = session.userIn(database);
        if (!database.security().allowsOnDatabase(user, "CREATE TABLE")) {
            throw new SqlError(262, 14, 1, "CREATE TABLE permission denied in database '" + database.name() + "'.");
        }
        Database.Schema schema = database.schema(name.schemaOrDefault());
        if (schema == null
                || schema.name().equals("sys")
                || !database.security().allowsOnSchema(user, "ALTER", schema.name())) {
            throw new SqlError(
                    2760,
                    "The specified schema name \"" + name.schemaOrDefault()
                            + "\" either does not exist or you do not have permission to use it.");
        }
        Table existing = database.findTable(schema.name(), name.name());
        if (existing != null) {
            session.transaction().lockSchema(existing);
            throw Database.alreadyExists(name.name());
        }
        Table table = new Table(new Shapes(session, database)
                .add(
                        new Shape(
                                database.newObjectId(),
                                schema.name(),
                                name.name(),
                                List.of(),
                                List.of(),
                                List.of(),
                                0,
                                false),
                        statement.elements()));
        database.put(table);
        session.transaction().onRollback(() -> database.remove(table));
        new TableChange(session, new Located(database, table)).addForeignKeys(statement.elements(), true);
    }

    private void drop(Located target) {
        Database database = target.database();
        Table table = target.table();
        if (table.shape().system()) {
            throw SqlError.notSupported("dropping a table of CDC; use sys.sp_cdc_disable_table");
        }
        requireUnreferenced(target, 3726);
        new TableChange(session, target).removeForeignKeys(key -> true);
        database.remove(table);
        session.transaction().onRollback(() -> database.put(table));
        if (!database.instancesOf(table.objectId()).isEmpty()) {
            session.transaction().log(database, new LogRecord.TableDropped(table.objectId()));
        }
    }

    private void truncate(Located target) {
        Shape shape = target.table().shape();
        if (!target.database().instancesOf(shape.objectId()).isEmpty()) {
            throw new SqlError(
                    4711,
                    "Cannot truncate table '" + shape.qualifiedName()
                            + "' because it is published for replication or enabled for Change Data Capture.");
        }
        requireUnreferenced(target, 4712);
        new TableChange(session, target).replace(new Table(shape));
    }

    private static void requireUnreferenced(Located target, int errorNumber) {
        int id = target.table().objectId();
        if (target.database().foreignKeys().stream().anyMatch(key -> key.parent() == id && key.child() != id)) {
            throw new SqlError(
                    errorNumber,
                    "Could not drop or truncate '" + target.table().shape().qualifiedName()
                            + "' because it is referenced by a FOREIGN KEY constraint.");
        }
    }
}
