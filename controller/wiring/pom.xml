<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.merapi</groupId>
    <artifactId>merapi</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>merapi-controller-wiring</artifactId>
  <description>The controller's watches and writes around its planners, with no framework, thread or socket</description>

  <dependencies>
    <dependency>
      <groupId>io.merapi</groupId>
      <artifactId>merapi-controller-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.merapi</groupId>
      <artifactId>merapi-api-client</artifactId>
    </dependency>
  </dependencies>
</project>
