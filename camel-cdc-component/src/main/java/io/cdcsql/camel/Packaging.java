package io.cdcsql.camel;

import io.cdcsql.flow.Batches;
import io.cdcsql.model.Change;
import io.cdcsql.model.Changes;
import io.cdcsql.model.Position;
import io.cdcsql.model.RowError;
import java.util.List;
import org.apache.camel.Endpoint;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/**
 * How changes become messages.
 *
 * @param errorEndpoint where a row with an error goes instead of the route, if anywhere
 */
record Packaging(int batchSize, Batches.Cut cut, @Nullable Endpoint errorEndpoint) {
    Batches batches(Changes changes) {
        return new Batches(changes, batchSize, cut);
    }

    /** Null for a batch that goes to the route. */
    @Nullable
    Endpoint redirection(List<Change> batch) {
        return batch.get(0).error() == null ? null : errorEndpoint;
    }

    void fill(Message message, List<Change> batch) {
        Change first = batch.get(0);
        boolean single = batchSize == 1 || redirection(batch) != null;
        message.setBody(single ? first : batch);
        if (single || cut == Batches.Cut.OPERATION) {
            message.setHeader(CdcSqlConstants.OPERATION, first.operation().code());
            message.setHeader(CdcSqlConstants.TABLE, first.table().qualified());
        }
        boolean reprocessing = false;
        boolean initialProcessing = false;
        for (Change change : batch) {
            reprocessing |= change.isReprocessing();
            initialProcessing |= change.isInitialProcessing();
        }
        message.setHeader(CdcSqlConstants.REPROCESSING, reprocessing);
        message.setHeader(CdcSqlConstants.INITIAL_PROCESSING, initialProcessing);
        message.setHeader(CdcSqlConstants.INITIAL_LOAD, first.isInitialLoad());
        Position position = first.position();
        if (single && position != null) {
            message.setHeader(CdcSqlConstants.START_LSN, position.lsn().toString());
            message.setHeader(CdcSqlConstants.SEQVAL, position.seqval().toString());
            message.setHeader(CdcSqlConstants.POSITION, position.toString());
            setIfKnown(message, CdcSqlConstants.UPDATE_MASK, first.updateMask());
            setIfKnown(message, CdcSqlConstants.COMMIT_TIME, first.commitTime());
        }
        RowError error = first.error();
        if (error != null) {
            message.setHeader(CdcSqlConstants.ERROR_CODE, RowError.CODE);
            message.setHeader(CdcSqlConstants.ERROR_COLUMN, error.column());
        }
    }

    private static void setIfKnown(Message message, String header, @Nullable Object value) {
        if (value != null) {
            message.setHeader(header, value);
        }
    }
}
