package io.cdcsql.state;

import java.util.Map;

/** A state string that the route keeps itself, as with SSIS's manual persistence. Nothing is stored. */
public record HandedState(String text) implements StateStore {
    @Override
    public Stored read() {
        return new Stored(GroupState.of(CdcState.parse(text)), text, null, Map.of(), null);
    }

    @Override
    public Stored save(Stored expected, GroupState next) {
        return new Stored(next, next.cdc().toString(), null, Map.of(), null);
    }

    @Override
    public boolean keepsLedger() {
        return false;
    }
}
