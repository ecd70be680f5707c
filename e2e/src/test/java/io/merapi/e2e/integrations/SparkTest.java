package io.merapi.e2e.integrations;

import static io.merapi.e2e.harness.NodeFixture.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Spark on Kubernetes, with the real spark-submit. The real driver runs as a local process in place of its simulated
 * pod. spark-operator is replayed.
 */
@EndToEnd
class SparkTest {
    private static final String DRIVER = "spark-role=driver";
    private static final String TEMPLATE = "spark.kubernetes.scheduler.volcano.podGroupTemplateFile="
            + IntegrationFixture.examplePath("spark/podgroup.yaml");

    private final Cluster cluster;
    private final IntegrationFixture fixture;
    private final Path folder;
    private final Map<String, String> environment;

    SparkTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.fixture = IntegrationFixture.create(cluster);
        this.folder = folder;
        fixture.submit(IntegrationFixture.example("spark/rbac.yaml"));
        cluster.add(node("node-0").cpu(4).memory("64Gi").resource("amd.com/gpu", 2));

        Path root = ProjectPaths.current().root();
        assertThat(root.resolve(".build/spark"))
                .as("Spark's libraries, which ./dev test fetches")
                .isDirectory();
        Files.setPosixFilePermissions(
                Files.writeString(folder.resolve("spark-submit"), """
                #!/bin/sh
                exec "$JAVA" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.io.tmpdir="$HOME" --add-exports=java.base/sun.nio.ch=ALL-UNNAMED \\
                  --add-opens=java.base/java.nio=ALL-UNNAMED --add-exports=java.base/jdk.internal.ref=ALL-UNNAMED org.apache.spark.deploy.SparkSubmit "$@"
                """), PosixFilePermissions.fromString("rwx------"));
        environment = new HashMap<>(fixture.serviceAccountEnvironment("spark", folder));
        environment.merge("PATH", folder.toString(), (rest, first) -> first + ":" + rest);
        environment.putAll(Map.of(
                "JAVA",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "CLASSPATH",
                root.resolve(".build/spark") + "/*:" + root.resolve("e2e/target/test-classes"),
                "SPARK_IMAGE",
                "spark",
                "SPARK_LOCAL_IP",
                "127.0.0.1"));
    }

    private static List<String> command(List<String> start, String... settings) {
        return Stream.concat(start.stream(), Stream.of(settings).flatMap(setting -> Stream.of("--conf", setting)))
                .toList();
    }

    /** Runs spark-submit, waits until the driver's pod runs, and returns the name of its PodGroup. */
    private String submit(String... settings) {
        CommandResult.run(
                        IntegrationFixture.processBuilder(
                                environment,
                                command(
                                        List.of(
                                                IntegrationFixture.examplePath("spark/submit.sh")
                                                        .toString(),
                                                "--conf",
                                                "spark.kubernetes.submission.waitAppCompletion=false"),
                                        settings)),
                        "")
                .orThrow();
        String group = IntegrationFixture.groupOf(fixture.podsMatching(DRIVER).getFirst());
        fixture.awaitRunning(group, 1);
        return group;
    }

    /** Starts the driver locally, with the properties that spark-submit stored in a ConfigMap for its container. */
    private ExternalProcess runDriver() throws IOException {
        String settings = cluster.list(ConfigMap.class).stream()
                .flatMap(map -> Stream.ofNullable(map.getData().get("spark.properties")))
                .findFirst()
                .orElseThrow();
        var command = new ArrayList<>(command(
                List.of(
                        folder.resolve("spark-submit").toString(),
                        "--deploy-mode",
                        "client",
                        "--class",
                        SparkDriver.class.getName(),
                        "--properties-file",
                        Files.writeString(folder.resolve("spark.properties"), settings)
                                .toString()),
                "spark.kubernetes.submitInDriver=false",
                "spark.driver.host=127.0.0.1",
                "spark.driver.port=0",
                "spark.driver.blockManager.port=0",
                "spark.ui.enabled=false",
                "spark.jars=",
                "spark.scheduler.minRegisteredResourcesRatio=0"));
        command.add("spark-internal");
        return ExternalProcess.start(fixture, "spark-driver", environment, command);
    }

    @Test
    void theTemplatesMinResourcesAreHeldForTheExecutorsUntilTheDriverEnds() throws IOException {
        String group = submit(
                TEMPLATE, "spark.executor.resource.gpu.vendor=merapi.io", "spark.executor.resource.gpu.amount=1");
        assertThat(cluster.podGroup(group).getSpec().queue()).isEqualTo("team");
        fixture.submitCompetingJob(2);
        fixture.awaitCompetingJob("HeldForOthers");

        try (ExternalProcess _ = runDriver()) {
            fixture.awaitRunning(group, 3);
            assertThat(fixture.podsMatching("spark-role=executor"))
                    .allMatch(pod -> pod.getSpec()
                            .getContainers()
                            .getFirst()
                            .getResources()
                            .getLimits()
                            .containsKey("amd.com/gpu"));
            fixture.awaitCompetingJob("NotEnoughResources");
        }
        cluster.client().pods().withLabelSelector("spark-role=executor").delete();
        fixture.awaitRunning(group, 1);
        cluster.eventuallyAndConsistently(
                () -> assertThat(cluster.jobStatus("rival").state().reason()).isEqualTo("HeldForOthers"));

        fixture.finish(DRIVER, 0);
        fixture.awaitCompetingJob("Running");
        cluster.client().pods().withLabelSelector(DRIVER).delete();
        cluster.eventually(() -> assertThat(cluster.list(PodGroup.class))
                .noneMatch(left -> left.getMetadata().getName().equals(group)));
    }

    @Test
    void withoutATemplateDynamicAllocationGetsTheFreeCapacity() throws IOException {
        String group = submit(
                "spark.dynamicAllocation.enabled=true",
                "spark.dynamicAllocation.shuffleTracking.enabled=true",
                "spark.dynamicAllocation.maxExecutors=5");
        assertThat(cluster.podGroup(group).getSpec().queue()).isEqualTo("default");

        try (ExternalProcess _ = runDriver()) {
            fixture.awaitRunning(group, 4);
            fixture.awaitWaiting(group, 2, "cpu");
            fixture.awaitPhase(group, "Running");
            fixture.addNode(2);
            fixture.awaitRunning(group, 6);
        }
    }

    @Test
    void aDriverThatComesBeforeItsGroupSaysSoAndThenStarts() {
        var spark = new ReplayedOperator(fixture);
        spark.scalesPodsTo(1, OperatorPods.of(DRIVER, null).inGroup("app-podgroup"));
        fixture.awaitWaiting("app-podgroup", 1, "app-podgroup");
        assertThat(fixture.podsMatching(DRIVER).getFirst().getStatus().getConditions())
                .extracting(PodCondition::getReason)
                .containsExactly("PodGroupNotFound");

        spark.writesPodGroup("app-podgroup", fixture.podsMatching(DRIVER).getFirst(), "queue: team");
        fixture.awaitRunning("app-podgroup", 1);
    }

    @Test
    void theOperatorsGroupHoldsCapacityUntilItIsDeleted() {
        var operator = new ReplayedOperator(fixture);
        HasMetadata application = fixture.submit(IntegrationFixture.example("spark-application.yaml"));
        operator.writesPodGroup(
                "spark-pi-pg", application, "queue: team, minMember: 1, minResources: {cpu: 3, memory: 4224Mi}");
        operator.scalesPodsTo(
                1, OperatorPods.of(DRIVER, application).inGroup("spark-pi-pg").withRequests("1", "1408Mi"));
        fixture.awaitRunning("spark-pi-pg", 1);
        fixture.submitCompetingJob(2);
        fixture.awaitCompetingJob("HeldForOthers");

        operator.scalesPodsTo(
                1,
                OperatorPods.of("spark-role=executor", null)
                        .inGroup("spark-pi-pg")
                        .withRequests("1", "1408Mi"));
        fixture.awaitRunning("spark-pi-pg", 2);
        operator.deletesPodGroup("spark-pi-pg");
        fixture.awaitCompetingJob("Running");
        assertThat(cluster.eventsOf("pi")).isEmpty();
    }

    @Test
    void memoryThatTheOperatorMisreadsIsPointedOut() {
        HasMetadata application = fixture.submit(IntegrationFixture.example("spark-application.yaml"));
        new ReplayedOperator(fixture)
                .writesPodGroup(
                        "spark-pi-pg", application, "queue: team, minMember: 1, minResources: {cpu: 3, memory: 1536m}");

        cluster.awaitEvent("pi", "MemoryMisread", "1536m");
        assertThat(cluster.kubectl("describe", "sparkapplication", "pi").stdout())
                .contains("MemoryMisread");
    }
}
