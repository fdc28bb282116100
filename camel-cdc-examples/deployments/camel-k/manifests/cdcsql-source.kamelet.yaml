apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: cdcsql-source
  labels:
    camel.apache.org/kamelet.type: source
spec:
  definition:
    title: SQL Server CDC Source
    description: |-
      Loads SQL Server tables once, then emits the inserts, updates and deletes that change data capture records.

      The body is a map of the row's columns. The headers __$operation and CamelCdcSqlTable say what happened, and
      to which table. The position is kept in the source database, so the pod needs no volume.
    type: object
    required: [group, tables, url, username, password]
    properties:
      group:
        title: Group
        description: The state name. Pods with the same name are one reader and its standbys.
        type: string
        example: sales
      tables:
        title: Tables
        description: The tables, separated by commas.
        type: string
        example: dbo.Orders, Sales.*
      url:
        title: JDBC URL
        description: The source database.
        type: string
        format: password
        example: jdbc:sqlserver://erp:1433;databaseName=erp
        x-descriptors: ["urn:camel:group:credentials"]
      username:
        title: Username
        description: The login.
        type: string
        x-descriptors: ["urn:camel:group:credentials"]
      password:
        title: Password
        description: The login's password.
        type: string
        format: password
        x-descriptors: ["urn:camel:group:credentials"]
      mode:
        title: Mode
        description: Every change (the all modes), or one row for each key and range (the net modes).
        type: string
        enum: [all, allWithOldValues, net, netWithUpdateMask, netWithMerge]
        default: all
      startFrom:
        title: Start from
        description: Where a group with no state begins. One of initialLoad, now, earliest, an LSN, or a date and time.
        type: string
        default: initialLoad
      stateTable:
        title: State table
        description: The table that holds the position. It is created when missing.
        type: string
        default: cdc_states
      batchSize:
        title: Batch size
        description: Above 1, the body is a list of at most this many changes.
        type: integer
        default: 1
      delay:
        title: Delay
        description: Milliseconds between polls, once the backlog is drained.
        type: integer
        default: 500
      stuckAfter:
        title: Stuck after
        description: How long a poll may go without completing an exchange before the liveness probe fails.
        type: string
        default: 5m
  dependencies:
    - camel:kamelet
    - camel:sql
    - mvn:io.cdcsql:camel-cdc-component:0.1.0-SNAPSHOT
  template:
    from:
      uri: cdcsql
      parameters:
        name: "{{group}}"
        tables: "{{tables}}"
        url: "{{url}}"
        username: "{{username}}"
        password: "{{password}}"
        mode: "{{mode}}"
        startFrom: "{{startFrom}}"
        stateTable: "{{stateTable}}"
        batchSize: "{{batchSize}}"
        delay: "{{delay}}"
        stuckAfter: "{{stuckAfter}}"
      steps:
        - to:
            uri: kamelet:sink
