package io.cdcsql.test.tsql;

import io.cdcsql.test.types.Collation;
import io.cdcsql.test.types.SqlError;
import io.cdcsql.test.types.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses the definitions of tables and indexes. */
final class TableParser {
    private final Tokens in;
    private final ExpressionParser expressions;

    TableParser(Tokens in, ExpressionParser expressions) {
        this.in = in;
        this.expressions = expressions;
    }

    Stmt createTable() {
        ObjectName name = in.objectName();
        if (name.name().startsWith("#")) {
            throw SqlError.notSupported("temporary tables");
        }
        List<Ddl.Element> elements = in.parenthesized(this::elements);
        storageOptions();
        return new Ddl.CreateTable(name, elements);
    }

    Stmt createIndex(Token first) {
        Ddl.KeyType type = in.accept("UNIQUE") ? Ddl.KeyType.UNIQUE_INDEX : Ddl.KeyType.INDEX;
        Boolean clustered = clustered();
        in.refuse("COLUMNSTORE");
        in.expect("INDEX");
        String name = in.name();
        in.expect("ON");
        ObjectName table = in.objectName();
        List<String> columns = keyColumns();
        if (in.accept("INCLUDE")) {
            in.skipParenthesized();
        }
        List<String> notNull = in.accept("WHERE") ? filter(expressions.condition()) : List.of();
        storageOptions();
        return new Ddl.AlterTable(
                table,
                new Ddl.Add(List.of(new Ddl.KeySpec(name, type, clustered, columns, notNull)), true),
                in.textSince(first));
    }

    private static List<String> filter(Expr condition) {
        if (condition instanceof Expr.And and) {
            return and.terms().stream().flatMap(term -> filter(term).stream()).toList();
        }
        if (condition instanceof Expr.Not not
                && not.condition() instanceof Expr.IsNull test
                && test.operand() instanceof Expr.ColumnName column) {
            return List.of(column.name());
        }
        throw SqlError.notSupported("an index filter other than IS NOT NULL");
    }

    Stmt alterTable(Token first) {
        return new Ddl.AlterTable(in.objectName(), alteration(), in.textSince(first));
    }

    private Ddl.Alteration alteration() {
        boolean check = in.accept("WITH", "CHECK");
        boolean noCheck = in.accept("WITH", "NOCHECK");
        if (in.accept("ADD")) {
            return new Ddl.Add(elements(), !noCheck);
        }
        if (in.accept("DROP", "COLUMN")) {
            return new Ddl.DropColumns(in.list(in::name));
        }
        if (in.accept("DROP")) {
            in.accept("CONSTRAINT");
            boolean ifExists = in.accept("IF", "EXISTS");
            return new Ddl.DropConstraint(in.name(), ifExists);
        }
        if (in.accept("ALTER", "COLUMN")) {
            String name = in.name();
            in.refuse("ADD", "DROP");
            return new Ddl.AlterColumn(new Ddl.ColumnSpec(
                    name,
                    collated(TypeParser.parse(in, 1)),
                    in.accept("NULL") || !in.accept("NOT", "NULL"),
                    null,
                    null));
        }
        in.refuse("SWITCH", "SET", "REBUILD", "ENABLE", "DISABLE");
        boolean enabled = in.accept("CHECK");
        if (!enabled) {
            in.expect("NOCHECK");
        }
        in.expect("CONSTRAINT");
        return new Ddl.SwitchConstraints(in.accept("ALL") ? List.of() : in.list(in::name), enabled, check);
    }

    private List<Ddl.Element> elements() {
        List<Ddl.Element> elements = new ArrayList<>();
        do {
            in.refuse("INDEX");
            if (in.atName()) {
                column(elements);
            } else {
                elements.add(constraint(null));
            }
        } while (in.accept(",") && !in.at(")"));
        return elements;
    }

    private SqlType collated(SqlType type) {
        return in.accept("COLLATE") && !in.accept("DATABASE_DEFAULT")
                ? type.collated(Collation.named(in.name()), SqlType.Strength.COLUMN)
                : type;
    }

    private void column(List<Ddl.Element> elements) {
        String name = in.name();
        Expr computed = in.accept("AS") ? expressions.value() : null;
        SqlType type = computed == null ? TypeParser.parse(in, 1) : SqlType.NULL;
        Boolean nullable = null;
        Ddl.Identity identity = null;
        while (true) {
            in.refuse("MASKED", "GENERATED", "ENCRYPTED", "FILESTREAM", "COLUMN_SET");
            if (in.at("COLLATE")) {
                type = collated(type);
            } else if (in.accept("NULL")) {
                nullable = true;
            } else if (in.accept("NOT", "NULL")) {
                nullable = false;
            } else if (in.accept("IDENTITY")) {
                List<Integer> steps = in.at("(") ? in.parenthesizedList(in::integer) : List.of(1, 1);
                if (steps.size() != 2) {
                    throw SqlError.syntax(")");
                }
                identity = new Ddl.Identity(steps.get(0), steps.get(1));
            } else if (Stream.of("CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "REFERENCES", "CHECK", "DEFAULT")
                    .anyMatch(in.peek()::is)) {
                elements.add(constraint(name));
            } else if (!in.acceptAny("PERSISTED", "ROWGUIDCOL", "SPARSE") && !in.accept("NOT", "FOR", "REPLICATION")) {
                elements.add(new Ddl.ColumnSpec(name, type, nullable, identity, computed));
                return;
            }
        }
    }

    /** A constraint of the table, or of the column that is being defined. */
    private Ddl.Element constraint(@Nullable String column) {
        String name = in.accept("CONSTRAINT") ? in.name() : null;
        if (in.accept("CHECK")) {
            return new Ddl.CheckSpec(name, in.parenthesized(expressions::condition));
        }
        if (in.accept("DEFAULT")) {
            Expr value = expressions.value();
            if (column == null) {
                in.expect("FOR");
            }
            return new Ddl.DefaultSpec(name, column == null ? in.name() : column, value, in.accept("WITH", "VALUES"));
        }
        boolean primary = in.accept("PRIMARY", "KEY");
        if (primary || in.accept("UNIQUE")) {
            Boolean clustered = clustered();
            List<String> columns = column == null || in.at("(") ? keyColumns() : List.of(column);
            storageOptions();
            return new Ddl.KeySpec(
                    name,
                    primary ? Ddl.KeyType.PRIMARY_KEY : Ddl.KeyType.UNIQUE_CONSTRAINT,
                    clustered,
                    columns,
                    List.of());
        }
        if (!in.accept("FOREIGN", "KEY") && column == null) {
            throw in.unexpected();
        }
        List<String> columns = column == null || in.at("(") ? in.parenthesizedList(in::name) : List.of(column);
        in.expect("REFERENCES");
        ObjectName parent = in.objectName();
        List<String> parentColumns = in.optionalNames();
        Ddl.Reaction onDelete = Ddl.Reaction.NO_ACTION;
        Ddl.Reaction onUpdate = Ddl.Reaction.NO_ACTION;
        while (in.accept("ON")) {
            if (in.accept("DELETE")) {
                onDelete = reaction();
            } else {
                in.expect("UPDATE");
                onUpdate = reaction();
            }
        }
        return new Ddl.ForeignKeySpec(name, columns, parent, parentColumns, onDelete, onUpdate);
    }

    private Ddl.Reaction reaction() {
        if (in.accept("CASCADE")) {
            return Ddl.Reaction.CASCADE;
        }
        if (in.accept("SET", "NULL")) {
            return Ddl.Reaction.SET_NULL;
        }
        in.refuse("SET");
        in.expect("NO", "ACTION");
        return Ddl.Reaction.NO_ACTION;
    }

    private @Nullable Boolean clustered() {
        return (in.at("CLUSTERED") || in.at("NONCLUSTERED")) ? in.next().is("CLUSTERED") : null;
    }

    private List<String> keyColumns() {
        return in.parenthesizedList(() -> {
            String name = in.name();
            in.acceptAny("ASC", "DESC");
            return name;
        });
    }

    private void storageOptions() {
        while (in.at("WITH", "(") || in.at("ON") || in.at("TEXTIMAGE_ON")) {
            if (in.next().is("WITH")) {
                in.skipParenthesized();
            } else {
                in.name();
            }
        }
    }
}
