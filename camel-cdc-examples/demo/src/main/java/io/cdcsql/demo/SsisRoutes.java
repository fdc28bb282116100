package io.cdcsql.demo;

import static io.cdcsql.camel.CdcSqlPredicates.isDelete;

import org.apache.camel.builder.RouteBuilder;

/** The two packages of an SSIS CDC solution. {@code routes/ssis.yaml} has the same routes in YAML. */
final class SsisRoutes extends RouteBuilder {
    @Override
    public void configure() {
        // spotless:off
        from("direct:initial-load")
            .to("cdcsql-control:catalog?dataSource=#erp&operation=markInitialLoadStart")
            .to("cdcsql:catalog?dataSource=#erp&tables=dbo.ProductCategory")
            .split(body()).streaming().stopOnException()
                .to("sql:classpath:sql/upsert-category.sql?dataSource=#dw")
            .end()
            .to("cdcsql-control:catalog?dataSource=#erp&operation=markInitialLoadEnd");

        from("direct:incremental-load")
            .to("cdcsql-control:catalog?dataSource=#erp&operation=getProcessingRange")
            .to("cdcsql:catalog?dataSource=#erp&tables=dbo.ProductCategory&mode=net")
            .split(body()).streaming().stopOnException()
                .choice()
                    .when(isDelete()).to("sql:classpath:sql/flag-category-deleted.sql?dataSource=#dw")
                    .otherwise().to("sql:classpath:sql/upsert-category.sql?dataSource=#dw")
                .end()
            .end()
            .to("cdcsql-control:catalog?dataSource=#erp&operation=markProcessedRange");
        // spotless:on
    }
}
