<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.cdcsql</groupId>
    <artifactId>camel-cdc-examples</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>camel-cdc-deployments</artifactId>
  <packaging>pom</packaging>
  <name>cdcsql :: Examples :: Deployments</name>

  <modules>
    <!-- These three do not inherit from this build: each takes its runtime's versions, and can be copied out. -->
    <module>camel-main</module>
    <module>spring-boot</module>
    <module>camel-k</module>
    <module>karaf</module>
    <module>tests</module>
  </modules>
</project>
