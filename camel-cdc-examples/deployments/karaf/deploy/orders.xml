<?xml version="1.0" encoding="UTF-8"?>
<blueprint xmlns="http://www.osgi.org/xmlns/blueprint/v1.0.0"
           xmlns:cm="http://aries.apache.org/blueprint/xmlns/blueprint-cm/v1.1.0">

  <!-- Reads etc/erp.cfg. -->
  <cm:property-placeholder persistent-id="erp"/>

  <bean id="cdcsql" class="io.cdcsql.camel.CdcSqlComponent">
    <property name="configuration">
      <bean class="io.cdcsql.camel.CdcSqlConfiguration">
        <property name="url" value="${url}"/>
        <property name="username" value="${username}"/>
        <property name="password" value="${password}"/>
        <property name="stateTable" value="orders_state"/>
      </bean>
    </property>
  </bean>

  <camelContext xmlns="http://camel.apache.org/schema/blueprint">
    <route id="orders">
      <from uri="cdcsql:orders?tables=dbo.Orders"/>
      <log message="Operation ${header.__$operation} on ${header.CamelCdcSqlTable}: ${body[item]}"/>
    </route>
  </camelContext>
</blueprint>
