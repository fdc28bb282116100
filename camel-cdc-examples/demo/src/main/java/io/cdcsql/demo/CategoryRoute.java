package io.cdcsql.demo;

import org.apache.camel.builder.RouteBuilder;

/** Loads a table once, then keeps its copy in step. Both statements give the same result when they are repeated. */
final class CategoryRoute extends RouteBuilder {
    @Override
    public void configure() {
        // spotless:off
        from("cdcsql:catalog?dataSource=#erp&tables=dbo.ProductCategory&mode=net")
            .choice()
                .when(header("__$operation").in(2, 4))          // insert, update
                    .to("sql:classpath:sql/upsert-category.sql?dataSource=#dw")
                .when(header("__$operation").isEqualTo(1))      // delete
                    .to("sql:classpath:sql/flag-category-deleted.sql?dataSource=#dw")
                .otherwise()
                    .throwException(IllegalStateException.class, "Unexpected operation ${header.__$operation}");
        // spotless:on
    }
}
