- route:
    id: orders
    from:
      uri: cdcsql:orders
      parameters:
        tables: dbo.Orders
        stuckAfter: "{{env:STUCK_AFTER:5m}}"
      steps:
        - log:
            message: "Operation ${header.__$operation} on ${header.CamelCdcSqlTable}: ${body[item]}"
