package io.cdcsql.examples.springboot;

import org.apache.camel.builder.LambdaRouteBuilder;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Logs the changes of a table. The route names no data source, so it reads the application's. */
@SpringBootApplication
public class OrdersApplication {
    public static void main(String[] args) {
        SpringApplication.run(OrdersApplication.class, args);
    }

    @Bean
    LambdaRouteBuilder orders() {
        return routes -> routes.from("cdcsql:orders?tables=dbo.Orders&stuckAfter={{env:STUCK_AFTER:5m}}")
                .routeId("orders")
                .log("Operation ${header.__$operation} on ${header.CamelCdcSqlTable}: ${body[item]}");
    }
}
