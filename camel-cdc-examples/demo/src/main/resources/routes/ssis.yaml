# The two packages of an SSIS CDC solution. SsisRoutes.java has the same routes in Java.
- route:
    id: initial-load
    from:
      uri: direct:initial-load
      steps:
        - to:
            uri: cdcsql-control:catalog?dataSource=#erp&operation=markInitialLoadStart
        - to:
            uri: cdcsql:catalog?dataSource=#erp&tables=dbo.ProductCategory
        - split:
            expression:
              simple:
                expression: ${body}
            streaming: true
            stopOnException: true
            steps:
              - to:
                  uri: sql:classpath:sql/upsert-category.sql?dataSource=#dw
        - to:
            uri: cdcsql-control:catalog?dataSource=#erp&operation=markInitialLoadEnd

- route:
    id: incremental-load
    from:
      uri: direct:incremental-load
      steps:
        - to:
            uri: cdcsql-control:catalog?dataSource=#erp&operation=getProcessingRange
        - to:
            uri: cdcsql:catalog?dataSource=#erp&tables=dbo.ProductCategory&mode=net
        - split:
            expression:
              simple:
                expression: ${body}
            streaming: true
            stopOnException: true
            steps:
              - choice:
                  when:
                    - expression:
                        simple:
                          expression: ${header.__$operation} == 1
                      steps:
                        - to:
                            uri: sql:classpath:sql/flag-category-deleted.sql?dataSource=#dw
                  otherwise:
                    steps:
                      - to:
                          uri: sql:classpath:sql/upsert-category.sql?dataSource=#dw
        - to:
            uri: cdcsql-control:catalog?dataSource=#erp&operation=markProcessedRange
