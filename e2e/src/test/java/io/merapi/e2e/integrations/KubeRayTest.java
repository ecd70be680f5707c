package io.merapi.e2e.integrations;

import static io.merapi.e2e.harness.NodeFixture.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroupStatus;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** KubeRay's RayCluster, RayJob and RayService, with the operator replayed and real. */
@EndToEnd
class KubeRayTest {
    private static final String GROUP_OF_THREE = "queue: team, minMember: 3, minResources: {cpu: 3, memory: 6Gi}";
    private static final String SERVICE_ANNOTATION = "ray.io/hash-without-replicas-and-workers-to-delete";

    private final Cluster cluster;
    private final IntegrationFixture fixture;
    private final FakeRayDashboard dashboard;

    KubeRayTest(Cluster cluster) throws IOException {
        this.cluster = cluster;
        this.fixture = IntegrationFixture.create(cluster);
        this.dashboard = new FakeRayDashboard();
    }

    @AfterEach
    void closeDashboard() {
        dashboard.close();
    }

    private Operator kuberay(Operator.Mode mode) {
        return mode.start(
                fixture,
                _ -> ExternalProcess.startController(
                        fixture,
                        "kuberay-operator",
                        Map.of("HTTP_PROXY", dashboard.url()),
                        "--batch-scheduler=volcano",
                        "--watch-namespace=" + cluster.namespace(),
                        "--enable-leader-election=false",
                        "--metrics-addr=0",
                        "--health-probe-bind-address=127.0.0.1:0"));
    }

    /** {@code ray} is null for a RayJob, whose RayCluster the test does not look up. */
    private static OperatorPods rayPods(HasMetadata ray, String group, String workerGroup) {
        return OperatorPods.of(
                        "ray.io/group=" + workerGroup
                                + (ray == null
                                        ? ""
                                        : ",ray.io/cluster=" + ray.getMetadata().getName()),
                        ray)
                .inGroup(group)
                .withAnnotation(Keys.TASK_SPEC, workerGroup);
    }

    private static String createsGroupAndPods(Operator operator, HasMetadata ray) {
        String group = "ray-" + ray.getMetadata().getName() + "-pg";
        operator.writesPodGroup(group, ray, GROUP_OF_THREE);
        operator.scalesPodsTo(1, rayPods(ray, group, "headgroup"));
        operator.scalesPodsTo(2, rayPods(ray, group, "workers"));
        return group;
    }

    private void set(String object, String field, Object value) {
        cluster.kubectl(
                        "patch",
                        object,
                        "--type=json",
                        "--patch",
                        Json.text(List.of(Map.of("op", "add", "path", "/spec/" + field, "value", value))))
                .orThrow();
    }

    @ParameterizedTest
    @EnumSource
    void aClusterStartsAsAGangGrowsIntoFreeCapacityAndShrinks(Operator.Mode mode) {
        try (Operator operator = kuberay(mode)) {
            fixture.addNode(2);
            HasMetadata ray = fixture.submit(IntegrationFixture.example("ray-cluster.yaml"));
            String group = createsGroupAndPods(operator, ray);
            fixture.assertStartsAllOrNothing(group, 3);
            operator.writesStatus(ray, "jsonpath={.status.state}=ready");

            // Scales the workers the way Ray's autoscaler does.
            OperatorPods workers = rayPods(ray, group, "workers");
            set("raycluster/elastic", "workerGroupSpecs/0/maxReplicas", 6);
            set("raycluster/elastic", "workerGroupSpecs/0/replicas", 6);
            operator.scalesPodsTo(6, workers);
            cluster.eventually(() -> assertThat(fixture.podsOfGroup(group))
                    .filteredOn(pod -> pod.getSpec().getNodeName() != null)
                    .hasSizeBetween(5, 6));
            fixture.addNode(2);
            fixture.awaitRunning(group, 7);

            set("raycluster/elastic", "workerGroupSpecs/0/minReplicas", 0);
            set("raycluster/elastic", "workerGroupSpecs/0/replicas", 0);
            set(
                    "raycluster/elastic",
                    "workerGroupSpecs/0/scaleStrategy",
                    Map.of(
                            "workersToDelete",
                            fixture.podsMatching(workers.selector()).stream()
                                    .map(pod -> pod.getMetadata().getName())
                                    .toList()));
            operator.writesPodGroup(group, ray, "queue: team, minMember: 1, minResources: {cpu: 1, memory: 2Gi}");
            operator.scalesPodsTo(0, workers);
            cluster.eventuallyAndConsistently(
                    () -> assertThat(cluster.podGroup(group).getStatus())
                            .extracting(PodGroupStatus::phase, PodGroupStatus::running)
                            .containsExactly("Running", 1));
        }
    }

    @ParameterizedTest
    @EnumSource
    void workersThatAskForAnyGpuGetTheVendorThatHasRoomForBoth(Operator.Mode mode) {
        try (Operator operator = kuberay(mode)) {
            cluster.add(
                    node("small")
                            .cpu(4)
                            .memory("64Gi")
                            .resource("nvidia.com/gpu", 1)
                            .label("nvidia.com/gpu.memory", "12288"),
                    node("large")
                            .cpu(4)
                            .memory("64Gi")
                            .resource("amd.com/gpu", 2)
                            .label("amd.com/gpu.vram", "24G"));
            HasMetadata ray = fixture.submit(IntegrationFixture.example("ray-cluster.yaml")
                    .replaceFirst(
                            "(?s)(name: worker\n.*limits: \\{)", "$1merapi.io/gpu: 1, merapi.io/gpu-memory: 10Gi, "));
            String group = "ray-elastic-pg";
            operator.writesPodGroup(
                    group, ray, GROUP_OF_THREE.replace("}", ", merapi.io/gpu: 2, merapi.io/gpu-memory: 20Gi}"));
            OperatorPods workers = rayPods(ray, group, "workers").withAnyGpu("10Gi");
            operator.scalesPodsTo(1, rayPods(ray, group, "headgroup"));
            operator.scalesPodsTo(2, workers);

            fixture.awaitRunning(group, 3);
            assertThat(fixture.podsMatching(workers.selector()))
                    .extracting(Pod::getSpec)
                    .allSatisfy(worker -> {
                        assertThat(worker.getNodeName()).isEqualTo("large");
                        if (mode == Operator.Mode.REAL) {
                            assertThat(worker.getContainers().getFirst().getArgs())
                                    .anyMatch(command -> command.contains("--num-gpus=1"));
                        }
                    });
        }
    }

    @ParameterizedTest
    @EnumSource
    void aJobsGroupShrinksToNothingAndFreesItsCapacity(Operator.Mode mode) {
        try (Operator operator = kuberay(mode)) {
            fixture.addNode(4);
            HasMetadata job = fixture.submit(IntegrationFixture.example("ray-job.yaml"));
            String group = "ray-nodes-pg";
            operator.writesPodGroup(
                    group, job, "queue: team, minMember: 3, minResources: {cpu: 3500m, memory: 6344Mi}");
            operator.scalesPodsTo(1, rayPods(null, group, "headgroup"));
            operator.scalesPodsTo(2, rayPods(null, group, "workers"));
            fixture.awaitPhase(group, "Running");
            operator.scalesPodsTo(
                    1, OperatorPods.of("job-name=nodes", null).inGroup(group).withRequests("500m", "200Mi"));
            fixture.awaitRunning(group, 4);
            fixture.submitCompetingJob(4);
            fixture.awaitCompetingJob("NotEnoughResources");

            dashboard.finishJob();
            fixture.finish("job-name=nodes", 0);
            operator.scalesPodsTo(0, rayPods(null, group, "headgroup"));
            operator.scalesPodsTo(0, rayPods(null, group, "workers"));
            fixture.awaitCompetingJob("Running");

            // KubeRay's update may conflict with one of the scheduler's. KubeRay then retries only when the RayJob
            // changes.
            cluster.eventually(() -> assertThat(cluster.podGroup(group))
                    .matches(left -> left.getSpec().minMember() == 0
                            || left.getStatus().conditions().getFirst().reason().equals("NotEnoughTasks")));
            cluster.kubectl("annotate", "rayjob/nodes", "changed=true").orThrow();
            operator.writesPodGroup(group, job, "queue: team, minResources: {}");
            fixture.awaitPhase(group, "Completed");
            operator.writesStatus(job, "jsonpath={.status.jobDeploymentStatus}=Complete");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aServiceWhoseUpgradeDoesNotFitGetsAnEventAndKeepsServing(Operator.Mode mode) {
        try (Operator operator = kuberay(mode)) {
            fixture.addNode(4);
            HasMetadata service = fixture.submit(IntegrationFixture.example("ray-service.yaml"));
            HasMetadata old = operator.createsChild("RayCluster", service, SERVICE_ANNOTATION);
            String serving = createsGroupAndPods(operator, old);
            fixture.awaitPhase(serving, "Running");
            operator.writesStatus(
                    service,
                    "jsonpath={.status.activeServiceStatus.rayClusterName}="
                            + old.getMetadata().getName());

            set("rayservice/echo", "rayClusterConfig/rayVersion", "2.50.0");
            HasMetadata next = operator.createsChild("RayCluster", service, SERVICE_ANNOTATION);
            String upgrade = createsGroupAndPods(operator, next);
            cluster.awaitEvent(
                    next.getMetadata().getName(),
                    "UpgradeLacksRoom",
                    old.getMetadata().getName());
            fixture.awaitRunning(serving, 3);
            fixture.assertStartsAllOrNothing(upgrade, 3);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aQueueThatIsNamedByAnnotationIsHonoured(Operator.Mode mode) {
        try (Operator operator = kuberay(mode)) {
            HasMetadata ray = fixture.submit(IntegrationFixture.example("ray-cluster.yaml")
                    .replace("labels:", "annotations:")
                    .replace(Keys.QUEUE_NAME, Keys.QUEUE_CHOICE));
            // KubeRay names no queue. The replay is given what it sends, and the real one what must be stored.
            operator.writesPodGroup(
                    "ray-elastic-pg",
                    ray,
                    operator instanceof ReplayedOperator ? GROUP_OF_THREE.replace("team", "default") : GROUP_OF_THREE);
            assertThat(cluster.podGroup("ray-elastic-pg").getSpec().queue()).isEqualTo("team");
        }
    }
}
