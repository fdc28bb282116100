package io.cdcsql.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the rows of one table share, so that a row is only an array. The array holds the visible entries first, then any
 * key column that is not among them.
 */
public final class RowShape {
    private final TableSchema schema;
    private final List<String> names;
    private final int[] ordinals;
    private final int[] keySlots;
    private final Map<String, Integer> slots = new HashMap<>();

    /**
     * Describes a row.
     *
     * @param names the visible entries: the schema's columns, then any others
     * @param ordinals for each of the schema's columns, its bit in the update mask
     * @param keySlots for each key column, its place in the array
     */
    public RowShape(TableSchema schema, List<String> names, int[] ordinals, int[] keySlots) {
        this.schema = schema;
        this.names = List.copyOf(names);
        this.ordinals = ordinals.clone();
        this.keySlots = keySlots.clone();
        for (int slot = 0; slot < names.size(); slot++) {
            // Interned, so that a look-up by a literal compares references and not text.
            slots.put(names.get(slot).intern(), slot);
        }
    }

    public TableSchema schema() {
        return schema;
    }

    int size() {
        return names.size();
    }

    String name(int slot) {
        return names.get(slot);
    }

    int slot(@Nullable Object name) {
        return slots.getOrDefault(name, -1);
    }

    int ordinal(int slot) {
        return ordinals[slot];
    }

    int keySlot(int keyColumn) {
        return keySlots[keyColumn];
    }

    /** The shape of a row that gained one more visible entry. */
    RowShape plus(String name) {
        List<String> more = new ArrayList<>(names);
        more.add(name);
        int[] moved = Arrays.stream(keySlots)
                .map(slot -> slot < size() ? slot : slot + 1)
                .toArray();
        return new RowShape(schema, more, ordinals, moved);
    }
}
