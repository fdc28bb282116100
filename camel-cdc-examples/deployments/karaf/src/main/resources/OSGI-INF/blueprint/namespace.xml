<?xml version="1.0" encoding="UTF-8"?>
<blueprint xmlns="http://www.osgi.org/xmlns/blueprint/v1.0.0">
  <service interface="org.apache.aries.blueprint.NamespaceHandler">
    <service-properties>
      <entry key="osgi.service.blueprint.namespace" value="http://camel.apache.org/schema/blueprint"/>
    </service-properties>
    <bean class="io.cdcsql.examples.karaf.CamelNamespace"/>
  </service>
</blueprint>
