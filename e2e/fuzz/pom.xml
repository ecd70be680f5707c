<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.merapi</groupId>
    <artifactId>merapi</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>merapi-fuzz</artifactId>
  <description>Fuzz tests of the parsers and of admission</description>

  <properties>
    <fabric8.http.client>okhttp</fabric8.http.client>
  </properties>

  <dependencies>
    <dependency>
      <!-- It brings the three cores and api-client. -->
      <groupId>io.merapi</groupId>
      <artifactId>merapi-cli</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <!-- Only scripts/fuzz.sh runs it. -->
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer</artifactId>
      <version>0.30.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The small heap is part of what is tested. -->
          <argLine>@{argLine} -Xmx192m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 --sun-misc-unsafe-memory-access=allow</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
