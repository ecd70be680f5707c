package io.merapi.e2e.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The controller creates PodGroups for bare pods and for the pods of Deployments, StatefulSets and batch Jobs. */
@EndToEnd(without = Component.SCHEDULER)
class AutoGroupTest {
    private static final String CONTAINERS =
            "containers: [{name: main, image: busybox, resources: {requests: {cpu: 500m}}}]";

    private final Cluster cluster;

    AutoGroupTest(Cluster cluster) {
        this.cluster = cluster;
    }

    @Test
    void aBarePodGetsAGroupThatGoesWithIt() {
        cluster.create(pod("bare", "volcano", "{}"));

        String group = "podgroup-" + cluster.pod("bare").getMetadata().getUid();
        cluster.eventually(() -> assertThat(groupOf(cluster.pod("bare"))).isEqualTo(group));
        assertThat(cluster.podGroup(group).getSpec().minMember()).isEqualTo(1);

        cluster.client().pods().withName("bare").delete();

        cluster.eventually(() -> assertThat(cluster.list(PodGroup.class)).isEmpty());
    }

    @Test
    void aPodThatChoosesTheDefaultQueueOverridesItsNamespace() {
        cluster.kubectl("annotate", "namespace", cluster.namespace(), Keys.QUEUE_CHOICE + "=team")
                .orThrow();

        cluster.create(pod("said", "volcano", "{" + Keys.QUEUE_CHOICE + ": default}"));

        cluster.eventually(() -> assertThat(groupOf(cluster.pod("said"))).isNotNull());
        assertThat(cluster.podGroup(groupOf(cluster.pod("said"))).getSpec().queue())
                .isEqualTo("default");
    }

    @Test
    void podsThatNameAGroupOrAnotherSchedulerAreLeftAlone() {
        cluster.create(pod("member", "volcano", "{scheduling.k8s.io/group-name: mine}"));
        cluster.create(pod("stranger", "default-scheduler", "{}"));
        cluster.create(pod("last", "volcano", "{}"));

        cluster.eventually(() -> assertThat(groupOf(cluster.pod("last"))).isNotNull());
        assertThat(cluster.list(PodGroup.class)).hasSize(1);
        assertThat(groupOf(cluster.pod("member"))).isEqualTo("mine");
        assertThat(groupOf(cluster.pod("stranger"))).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            apps/v1  | Deployment  | ReplicaSet  | Always | replicas: 3, selector: {matchLabels: {app: gang}}
            apps/v1  | StatefulSet | StatefulSet | Always | replicas: 3, selector: {matchLabels: {app: gang}}, podManagementPolicy: Parallel
            batch/v1 | Job         | Job         | Never  | parallelism: 3, completions: 3
            """)
    void aWorkloadsPodsShareOneGroup(String apiVersion, String kind, String owner, String restartPolicy, String spec) {
        cluster.create(workload(apiVersion, kind, restartPolicy, spec));

        PodGroup group = awaitGroupOfThree();
        assertThat(group.getSpec().minMember()).isEqualTo(2);
        assertThat(group.getSpec().minResources()).containsEntry("cpu", new Quantity("1"));
        assertThat(group.getMetadata().getOwnerReferences())
                .extracting(OwnerReference::getKind)
                .containsExactly(owner);
    }

    @Test
    void theGroupGoesAtZeroReplicasAndComesBack() {
        cluster.create(
                workload("apps/v1", "Deployment", "Always", "replicas: 3, selector: {matchLabels: {app: gang}}"));
        awaitGroupOfThree();

        cluster.kubectl("scale", "deployment/gang", "--replicas=0").orThrow();
        cluster.eventually(() -> assertThat(cluster.list(PodGroup.class)).isEmpty());

        cluster.kubectl("scale", "deployment/gang", "--replicas=3").orThrow();
        awaitGroupOfThree();
    }

    private PodGroup awaitGroupOfThree() {
        cluster.eventually(() -> {
            String group = cluster.list(PodGroup.class).getFirst().getMetadata().getName();
            assertThat(cluster.pods()).extracting(AutoGroupTest::groupOf).containsExactly(group, group, group);
        });
        return cluster.list(PodGroup.class).getFirst();
    }

    private static String groupOf(Pod pod) {
        return pod.getMetadata().getAnnotations().get(Keys.GROUP_NAME);
    }

    private static String pod(String name, String scheduler, String annotations) {
        return """
                apiVersion: v1
                kind: Pod
                metadata: {name: %s, annotations: %s}
                spec: {schedulerName: %s, %s}
                """.formatted(name, annotations, scheduler, CONTAINERS);
    }

    private static String workload(String apiVersion, String kind, String restartPolicy, String spec) {
        return """
                apiVersion: %s
                kind: %s
                metadata: {name: gang, annotations: {scheduling.volcano.sh/group-min-member: "2"}}
                spec: {%s, template: {metadata: {labels: {app: gang}}, spec: {schedulerName: volcano, restartPolicy: %s, %s}}}
                """.formatted(apiVersion, kind, spec, restartPolicy, CONTAINERS);
    }
}
