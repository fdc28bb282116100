package io.cdcsql.replicator;

import io.cdcsql.flow.Status;
import io.cdcsql.model.Names;
import io.cdcsql.sink.ValidationReport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.logging.LogManager;

/** The command line. Results go to standard output; errors and the log to standard error. */
public final class Replicator {
    private static final String USAGE = """
            Usage: java -jar cdcsql-replicator.jar <command> [settings file]

              check      List what is missing before a run, with the statements that fix it
              run        Load the tables, then apply their changes until stopped
              status     Show the position, the lag and the time left before clean-up
              validate   Compare every row of the destination with the source
              reload     Have the run load the tables again; --tables=a,b names only some

            The settings file has lines such as:

              source.url = jdbc:sqlserver://host;databaseName=erp
              destination.url = jdbc:postgresql://host/warehouse
              tables = Sales.*, dbo.Customer

            Each side also takes a username and a password. Environment variables such as
            CDCSQL_SOURCE_PASSWORD override the file, or stand in for it.

            Exit codes: 0 fine, 1 other failure, 2 wrong command or setting, 3 a prerequisite is not met,
            4 a gap (use reload), 5 a database is unreachable, 6 the destination differs.""";
    private static final String ONLY_TABLES = "--tables=";

    private interface Command {
        Exit on(Replica replica) throws Exception;
    }

    private Replicator() {}

    public static void main(String[] args) {
        // The drivers log through java.util.logging, and would print a malformed URL with its password.
        LogManager.getLogManager().reset();
        System.exit(execute(List.of(args)).code);
    }

    private static Exit execute(List<String> args) {
        if (args.stream().anyMatch(List.of("help", "--help", "-h")::contains)) {
            System.out.println(USAGE);
            return Exit.OK;
        }
        try {
            if (args.isEmpty()) {
                throw new UsageException(USAGE);
            }
            List<String> rest = new ArrayList<>(args.subList(1, args.size()));
            Command command = command(args.get(0), rest);
            if (rest.size() > 1 || rest.stream().anyMatch(argument -> argument.startsWith("--"))) {
                throw new UsageException("After the command, give only the settings file.\n\n" + USAGE);
            }
            Settings settings = new Settings(rest.isEmpty() ? null : Path.of(rest.get(0)), System.getenv());
            try (Replica replica = new Replica(settings)) {
                return command.on(replica);
            }
        } catch (Exception e) {
            return fail(Failure.of(e));
        }
    }

    /** Takes the command's own options out of the arguments. */
    private static Command command(String name, List<String> arguments) {
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "check" -> replica -> succeed(replica.check());
            case "run" -> replica -> fail(new Run(replica).untilStopped());
            case "status" -> Replicator::status;
            case "validate" -> Replicator::validate;
            case "reload" -> {
                Optional<String> only = arguments.stream()
                        .filter(argument -> argument.startsWith(ONLY_TABLES))
                        .findFirst();
                only.ifPresent(arguments::remove);
                yield replica -> {
                    replica.reload(only.orElse(ONLY_TABLES).substring(ONLY_TABLES.length()));
                    return succeed(
                            "The tables are due to be loaded again. A running replicator begins now, otherwise the next run.");
                };
            }
            default -> throw new UsageException("There is no command '" + Names.printable(name) + "'.\n\n" + USAGE);
        };
    }

    private static Exit status(Replica replica) {
        Status status = replica.status();
        status.toMap().forEach((key, value) -> System.out.println(Names.printable(key + ": " + value)));
        if (status.problem() != null) {
            return fail(new Failure(Exit.GAP, "The replica cannot go on: " + status.problem() + "."));
        }
        return status.captureStall(replica.maxCaptureDelay())
                .map(stall -> fail(new Failure(Exit.PREREQUISITE, stall)))
                .orElse(Exit.OK);
    }

    private static Exit validate(Replica replica) {
        ValidationReport report = replica.validate();
        System.out.println(report);
        return report.matches() ? Exit.OK : Exit.MISMATCH;
    }

    private static Exit succeed(String result) {
        System.out.println(result);
        return Exit.OK;
    }

    private static Exit fail(Failure failure) {
        System.err.println(failure.message());
        if (failure.exit() == Exit.GAP) {
            System.err.println("With this jar, use the command reload, then run.");
        }
        return failure.exit();
    }
}
