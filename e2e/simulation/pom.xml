<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.merapi</groupId>
    <artifactId>merapi</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>merapi-simulation</artifactId>
  <description>The scheduler and the controller under seeded faults, on the in-memory cluster</description>

  <properties>
    <simulation.compiler>1</simulation.compiler>
    <!-- It is all tests. -->
    <jar.skipIfEmpty>true</jar.skipIfEmpty>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.merapi</groupId>
      <artifactId>merapi-in-memory-cluster</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <!-- LoggedErrorChecker reads the services' log through it. -->
      <groupId>org.jboss.slf4j</groupId>
      <artifactId>slf4j-jboss-logmanager</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jboss.logmanager</groupId>
      <artifactId>jboss-logmanager</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>-XX:+UseSerialGC -Xmn48m -XX:TieredStopAtLevel=${simulation.compiler}</argLine>
          <!-- The seeds and the planted bugs each keep one core busy. -->
          <forkCount>2</forkCount>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
