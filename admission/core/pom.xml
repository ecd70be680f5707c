<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.merapi</groupId>
    <artifactId>merapi</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>merapi-admission-core</artifactId>
  <description>The admission service's decisions, as pure code</description>

  <dependencies>
    <dependency>
      <groupId>io.merapi</groupId>
      <artifactId>merapi-api-crds</artifactId>
    </dependency>
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcpkix-jdk18on</artifactId>
    </dependency>
  </dependencies>
</project>
