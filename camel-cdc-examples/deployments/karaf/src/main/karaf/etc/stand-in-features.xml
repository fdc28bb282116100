<?xml version="1.0" encoding="UTF-8"?>
<features xmlns="http://karaf.apache.org/xmlns/features/v1.6.0" name="camel-stand-in">
  <feature name="camel-sql" version="@camel.version@">
    <bundle>mvn:io.cdcsql/@project.artifactId@/@project.version@</bundle>
  </feature>
  <feature name="camel-blueprint" version="@camel.version@">
    <feature>camel-sql</feature>
  </feature>
</features>
