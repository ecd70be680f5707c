<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.merapi</groupId>
    <artifactId>merapi</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>merapi-in-memory-cluster</artifactId>
  <description>A cluster in memory that runs the real wiring of the scheduler and the controller</description>

  <dependencies>
    <dependency>
      <groupId>io.merapi</groupId>
      <artifactId>merapi-scheduler-wiring</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.merapi</groupId>
      <artifactId>merapi-admission-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.merapi</groupId>
      <artifactId>merapi-controller-wiring</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.fabric8</groupId>
      <artifactId>zjsonpatch</artifactId>
      <version>${fabric8.version}</version>
    </dependency>
  </dependencies>
</project>
