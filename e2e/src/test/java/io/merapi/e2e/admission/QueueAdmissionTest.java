package io.merapi.e2e.admission;

import static io.merapi.e2e.admission.YamlManifests.jobIn;
import static io.merapi.e2e.admission.YamlManifests.podGroup;
import static io.merapi.e2e.admission.YamlManifests.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.host.CommandResult;
import org.junit.jupiter.api.Test;

/**
 * The validation of Queues. These tests write queue status themselves, so the controller and the scheduler are stopped.
 */
@EndToEnd(without = {Component.CONTROLLER, Component.SCHEDULER})
class QueueAdmissionTest {
    private final Cluster cluster;

    QueueAdmissionTest(Cluster cluster) {
        this.cluster = cluster;
    }

    @Test
    void aTreeOfQueuesAndItsJobWorkInOneApply() {
        CommandResult result = cluster.apply(queue("org", "capability: {cpu: 8}")
                + queue("team", "parent: org")
                + queue("squad", "parent: team, guarantee: {resource: {}}")
                + jobIn("j", "squad"));

        assertThat(result.stderr()).isEmpty();
        assertThat(cluster.queue("squad").getSpec().reclaimable()).isTrue();
        assertThat(cluster.job("j").getSpec().queue()).isEqualTo("squad");
    }

    @Test
    void siblingsInOneApplyAreSummed() {
        String six = "parent: org, guarantee: {resource: {cpu: 6}}";

        CommandResult result =
                cluster.tryApply(queue("org", "guarantee: {resource: {cpu: 10}}") + queue("a", six) + queue("b", six));

        assertThat(result.stdout()).contains("org created", "a created").doesNotContain("b created");
        assertThat(result.stderr()).contains("the children of \"org\" would have 12 in all");
    }

    @Test
    void aClosingQueueRefusesWorkButNotEdits() {
        cluster.create(queue("q", ""));
        cluster.queues().setState("q", "Closing");

        cluster.kubectl("patch", "queue", "q", "--type=merge", "-p", "{\"spec\": {\"weight\": 5}}")
                .orThrow();

        cluster.eventually(() -> assertThat(cluster.dryRun(jobIn("j", "q") + podGroup("g", "queue: q"))
                        .stderr()
                        .lines())
                .hasSize(2)
                .allMatch(line -> line.contains("queue \"q\" is Closing")));
    }

    @Test
    void aParentIsDeletedOnlyAfterItsChild() {
        cluster.create(queue("org", "") + queue("team", "parent: org"));

        assertThat(cluster.kubectl("delete", "queue", "org").stderr()).contains("first delete or move team");
        cluster.kubectl("delete", "queue", "team", "org").orThrow();
    }

    @Test
    void aQueueWithPodsCannotBeDeletedWhateverItsStatusSays() {
        cluster.create(queue("q", "") + podGroup("g", "queue: q"));
        cluster.create("""
                apiVersion: v1
                kind: Pod
                metadata: {name: p, annotations: {scheduling.k8s.io/group-name: g}}
                spec: {nodeName: absent, containers: [{name: c, image: i}]}""");

        assertThat(cluster.kubectl("delete", "queue", "q").stderr()).contains("queue \"q\" still runs 1 pod(s)");

        cluster.queues().patch("q", "{\"allocated\": {\"pods\": \"2\"}}");
        cluster.kubectl("delete", "pod", "p", "--force", "--ignore-not-found").orThrow();
        cluster.kubectl("delete", "queue", "q").orThrow();
    }

    @Test
    void theBuiltInQueuesAreNotDeleted() {
        assertThat(cluster.kubectl("delete", "queue", "root", "default").stderr())
                .contains("\"root\" is built in", "\"default\" is built in");
    }

    @Test
    void anEditOfTheHierarchyAnnotationsIsValidated() {
        cluster.create(queue("q", ""));

        assertThat(cluster.kubectl(
                                "annotate", "queue", "q", "volcano.sh/hierarchy=a/b", "volcano.sh/hierarchy-weights=1")
                        .stderr())
                .contains("must have one weight for each part of the path \"root/a/b\"");
    }

    @Test
    void theControllerMayRecreateAJobsGroupInAClosedQueue() {
        cluster.create(queue("q", "") + jobIn("j", "q"));
        cluster.queues().setState("q", "Closed");
        String group = podGroup("g", "queue: q")
                .replace(
                        "{name: g}",
                        "{name: g, ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: j, uid: %s}]}"
                                .formatted(cluster.job("j").getMetadata().getUid()));
        String controller = "system:serviceaccount:merapi-system:merapi-controller";
        cluster.kubectl("create", "rolebinding", "groups", "--clusterrole=cluster-admin", "--user=" + controller)
                .orThrow();

        cluster.eventually(() -> assertThat(cluster.dryRun(group).stderr()).contains("queue \"q\" is Closed"));
        cluster.eventually(() -> cluster.kubectlWithInput(group, "create", "--as=" + controller, "-f", "-")
                .orThrow());
    }
}
