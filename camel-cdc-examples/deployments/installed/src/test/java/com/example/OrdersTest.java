package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.cdcsql.test.CdcSimulatorExtension;
import java.util.Map;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.mock.MockEndpoint;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OrdersTest extends CamelTestSupport {
    @RegisterExtension
    final CdcSimulatorExtension erp = new CdcSimulatorExtension();

    @Override
    protected RouteBuilder createRouteBuilder() {
        erp.execute(
                "CREATE TABLE dbo.Orders (id int PRIMARY KEY, item varchar(50))",
                "EXEC sys.sp_cdc_enable_db",
                "EXEC sys.sp_cdc_enable_table @source_schema = N'dbo', @source_name = N'Orders', @role_name = NULL");
        erp.capture();
        return new RouteBuilder() {
            @Override
            public void configure() {
                from("cdcsql:orders?tables=dbo.Orders&startFrom=earliest&url=RAW(" + erp.jdbcUrl() + ")")
                        .to("mock:changes");
            }
        };
    }

    @Test
    void anInsertReachesTheRoute() throws InterruptedException {
        MockEndpoint changes = getMockEndpoint("mock:changes");
        changes.setResultWaitTime(60_000);
        changes.expectedMessageCount(1);
        changes.expectedHeaderReceived("__$operation", 2);

        erp.execute("INSERT INTO dbo.Orders VALUES (1, 'anvil')");
        erp.capture();

        changes.assertIsSatisfied();
        assertEquals(
                Map.of("id", 1, "item", "anvil"),
                changes.getExchanges().get(0).getMessage().getBody());
    }
}
