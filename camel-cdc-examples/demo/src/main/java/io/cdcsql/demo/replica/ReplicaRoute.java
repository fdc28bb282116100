package io.cdcsql.demo.replica;

import org.apache.camel.builder.RouteBuilder;

/** The whole replica. The rest of this package makes work for it and watches it. */
final class ReplicaRoute extends RouteBuilder {
    @Override
    public void configure() {
        // spotless:off
        from("cdcsql:sales?dataSource=#erp&tables=Customer,CreditCard,WorkOrder&snapshotDatabase=RAW({{snapshot}})"
                + "&batchSize=5000&stateDataSource=#dw&transacted=true&delay={{cycleMillis}}")
            .to("cdcsql-sink:dw?createTables=true");
        // spotless:on
    }
}
