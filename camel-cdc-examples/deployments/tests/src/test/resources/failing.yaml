- route:
    from:
      uri: kamelet:cdcsql-source
      parameters:
        group: orders
        tables: dbo.Orders
        stateTable: orders_state
      steps:
        - filter:
            expression:
              simple:
                expression: "${body[item]} == 'bellows'"
            steps:
              - throwException:
                  exceptionType: java.lang.IllegalStateException
                  message: "Refused ${body[item]}"
        - log:
            message: "Accepted ${body[item]}"
