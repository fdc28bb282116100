package io.cdcsql.demo;

import io.cdcsql.test.CdcSimulatorExtension;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.mock.MockEndpoint;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OrderRouteTest extends CamelTestSupport {
    @RegisterExtension
    final CdcSimulatorExtension server = new CdcSimulatorExtension();

    @Override
    protected RouteBuilder createRouteBuilder() {
        server.execute(
                "CREATE TABLE Orders (id int PRIMARY KEY, status varchar(10))",
                "EXEC sys.sp_cdc_enable_db",
                "EXEC sys.sp_cdc_enable_table N'dbo', N'Orders', @role_name = NULL");
        return new RouteBuilder() {
            @Override
            public void configure() {
                from("cdcsql:orders?tables=Orders&startFrom=now&url=RAW(" + server.jdbcUrl() + ")")
                        .filter(simple("${body[status]} == 'shipped'"))
                        .setBody(simple("Order ${body[id]} is on its way"))
                        .to("mock:shipped");
            }
        };
    }

    @Test
    void announcesAShippedOrder() throws Exception {
        getMockEndpoint("mock:shipped").expectedBodiesReceived("Order 1 is on its way");
        server.execute("INSERT Orders VALUES (1, 'new')", "UPDATE Orders SET status = 'shipped'");
        MockEndpoint.assertIsSatisfied(context);
    }
}
