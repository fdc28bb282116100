package io.cdcsql.demo.replica;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** The source's tables, with made-up rows. The key of each is its name followed by {@code ID}. */
enum SampleTable {
    CUSTOMER(
            "Customer",
            "AccountNumber varchar(10) NOT NULL, City nvarchar(40) NOT NULL, CreditLimit money NOT NULL",
            "CreditLimit = CreditLimit + 12.5"),
    CREDIT_CARD(
            "CreditCard",
            "CardType nvarchar(20) NOT NULL, LastDigits char(4) NOT NULL, ExpYear smallint NOT NULL",
            "ExpYear = ExpYear + 1"),
    WORK_ORDER(
            "WorkOrder",
            "OrderQty int NOT NULL, UnitCost decimal(9, 4) NOT NULL, DueDate date NOT NULL",
            "OrderQty = OrderQty + 1");

    private static final List<String> CITIES = List.of("Zürich", "Kraków", "São Paulo", "東京", "Leeds");
    private static final List<String> CARD_TYPES = List.of("Debit", "Credit", "Prepaid");
    private static final LocalDateTime EPOCH = LocalDate.of(2024, 1, 1).atStartOfDay();

    private final String table;
    private final String columns;
    private final String assignment;

    SampleTable(String table, String columns, String assignment) {
        this.table = table;
        this.columns = columns;
        this.assignment = assignment;
    }

    String table() {
        return table;
    }

    String definition() {
        return table + "ID int PRIMARY KEY, " + columns + ", ModifiedDate datetime2(7) NOT NULL";
    }

    String insert() {
        return "INSERT " + table + " VALUES (?, ?, ?, ?, ?)";
    }

    String update() {
        return "UPDATE " + table + " SET " + assignment + ", ModifiedDate = SYSDATETIME()" + whereKey();
    }

    String delete() {
        return "DELETE " + table + whereKey();
    }

    String count() {
        return "SELECT COUNT(*) FROM " + table + whereKey();
    }

    private String whereKey() {
        return " WHERE " + table + "ID = ?";
    }

    /** The values for {@link #insert}. */
    Object[] row(int id, Random random) {
        LocalDateTime modified =
                EPOCH.plusSeconds(random.nextInt(30_000_000)).plusNanos(random.nextInt(10_000_000) * 100L);
        return switch (this) {
            case CUSTOMER ->
                new Object[] {
                    id, String.format(Locale.ROOT, "AW%08d", id), any(CITIES, random), amount(random), modified
                };
            case CREDIT_CARD ->
                new Object[] {
                    id,
                    any(CARD_TYPES, random),
                    String.valueOf(random.nextInt(1000, 10_000)),
                    random.nextInt(2025, 2032),
                    modified
                };
            case WORK_ORDER ->
                new Object[] {
                    id,
                    random.nextInt(1, 500),
                    amount(random),
                    modified.toLocalDate().plusDays(14),
                    modified
                };
        };
    }

    private static BigDecimal amount(Random random) {
        return BigDecimal.valueOf(random.nextInt(100_000_000), 4);
    }

    private static String any(List<String> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
