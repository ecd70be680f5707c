package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.OwnedObjects.group;
import static io.merapi.cli.OwnedObjects.node;
import static io.merapi.cli.OwnedObjects.ownedBy;
import static io.merapi.cli.OwnedObjects.pod;
import static io.merapi.cli.OwnedObjects.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.why.FlowOverview;
import io.merapi.cli.why.WorkloadOverview;
import io.merapi.inmemory.store.StoredObject;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** kubectl merapi why and simulate for workloads that have several jobs, or whose own settings keep them waiting. */
class WhyOwnersTest {
    private static final String OF_LLM = "merapi.io/higher-owners: Deployment.apps/llm";

    private static String replicaSet(String name, String annotations, int minMember, int pods, String node) {
        String owner = "apps/v1 ReplicaSet " + name;
        return group(name, owner, annotations, minMember)
                        .replace("spec:", node.isEmpty() ? "spec:" : "status: {phase: Running}, spec:")
                + IntStream.range(0, pods)
                        .mapToObj(index -> pod(name + "-" + index, owner, name, node))
                        .collect(Collectors.joining());
    }

    private static String update(int replicas, int oldPods, int newPods, int minMember) {
        return replicaSet("old", OF_LLM, Math.min(minMember, oldPods), oldPods, "one")
                + replicaSet("new", OF_LLM + ", merapi.io/surge-above: '" + replicas + "'", minMember, newPods, "");
    }

    private static String why(String cluster, String name) {
        CliRun run = run(cluster, "why", name, "--snapshot=-");
        assertThat(run.err()).isEmpty();
        return run.out();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        1 | 1 | 1 | 1 | 1 | an old pod first; nothing serves until a new pod is ready
        3 | 3 | 1 | 1 | 1 | an old pod first
        4 | 3 | 2 | 2 | 2 | an old pod first
        """)
    void aStuckRollingUpdateIsToldToStopOldPodsFirst(
            int replicas, int oldPods, int newPods, int minMember, int maxUnavailable, String cost) {
        assertThat(why(node(replicas) + update(replicas, oldPods, newPods, minMember), "deploy/llm"))
                .contains(
                        "deployment/llm has 2 jobs",
                        "replicaset/old",
                        "deployment/llm is waiting: NotEnoughResources",
                        "keeps its old pods, and their resources, until new ones are ready; to stop old pods first, set"
                                + " maxSurge: 0",
                        "so that its rolling update stops " + cost + "\n",
                        "kubectl patch deployment/llm -n default --type=merge -p '{\"spec\":{\"strategy\":"
                                + "{\"rollingUpdate\":{\"maxSurge\":0,\"maxUnavailable\":" + maxUnavailable + "}}}}'")
                .doesNotContain("--replicas=0", "fits with minMember");
    }

    @Test
    void anUpdateWhoseOldPodsAreNotTheCauseGetsNoSuchAdvice() {
        String tooLarge = replicaSet("old", OF_LLM, 1, 1, "one")
                + replicaSet("new", OF_LLM + ", merapi.io/surge-above: '1'", 1, 1, "")
                        .replace("cpu: 1", "cpu: 9");
        assertThat(why(node(1) + tooLarge, "llm")).contains("PodTooLarge").doesNotContain("maxSurge");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        requests: {cpu: 1}     | requests: {cpu: 1, memory: 9Gi}
        requests: {cpu: 1}     | requests: {cpu: 2}
        schedulerName: volcano | schedulerName: volcano, nodeSelector: {pool: new}
        """)
    void anUpdateThatWaitsForWhatOthersHoldIsNotToldToStopItsOldPods(String before, String after) {
        String nodes = node(2) + node(1).replace("name: one, uid: one", "name: two, uid: two, labels: {pool: new}");
        String others = replicaSet("a", "", 1, 1, "one").replace("{cpu: 1}", "{cpu: 1, memory: 9Gi}")
                + replicaSet("b", "", 1, 1, "two");
        String update = replicaSet("old", OF_LLM, 1, 1, "one")
                + replicaSet("new", OF_LLM + ", merapi.io/surge-above: '1'", 1, 1, "")
                        .replace(before, after);
        assertThat(why(nodes + others + update, "llm"))
                .contains("deployment/llm is waiting: NotEnoughResources")
                .doesNotContain("maxSurge");
    }

    @Test
    void anUpdateAtItsQueuesCapabilityIsToldToStopOldPodsFirst() {
        String queue = "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: small, uid: s},"
                + " spec: {capability: {cpu: 1}}, status: {state: Open}}\n";
        String update = update(1, 1, 1, 1).replace("minMember:", "queue: small, minMember:");
        assertThat(why(node(2) + queue + update, "llm"))
                .contains("QueueAtCapability", "keeps its old pods", "fits with maxSurge: 0");
    }

    @ParameterizedTest
    @CsvSource({"llm, 0", "other, 1"})
    void drfEvictsTheExtraPodsOfOtherDeploymentsOnly(String running, int evictions) throws IOException {
        String cluster = OwnedObjects.SNAPSHOT_HEADER.replace("allocate, backfill", "allocate, preempt, backfill")
                + node(2)
                + replicaSet("old", "merapi.io/higher-owners: Deployment.apps/" + running, 1, 2, "one")
                + replicaSet("new", OF_LLM, 1, 1, "");
        JsonNode result = CliRun.of("kubectl-merapi", cluster.getBytes(UTF_8), "simulate", "-f", "-", "-o=json")
                .json();
        assertThat(result.required("evictions")).hasSize(evictions);
    }

    @Test
    void anOrderedStatefulSetWhosePodsAllRunMayStillFormItsGang() {
        String set =
                replicaSet("db", "merapi.io/ordered-ready: 'true'", 3, 2, "one").replace("ReplicaSet", "StatefulSet");
        assertThat(why(node(3) + set, "sts/db")).doesNotContain("podManagementPolicy");
    }

    @Test
    void simulateTakesOutAWorkloadWhoseQueueIsMissing() throws IOException {
        String cluster = node(1)
                + pod("db-0", "apps/v1 StatefulSet db", "", "")
                        .replace("scheduling.k8s.io/group-name: ''", "scheduling.volcano.sh/queue-name: gone")
                        .replace("uid-db,", "11111111-1111-1111-1111-111111111111,");
        assertThat(run(cluster, "simulate", "-f", "-", "-o=json").json().path("jobs"))
                .hasSize(1);
        assertThat(run(cluster, "simulate", "-f", "-", "--without=sts/db", "-o=json")
                        .json()
                        .path("jobs"))
                .isEmpty();
    }

    @Test
    void ifAnotherJobWouldGetTheRoomTheAdviceComesWithAWarning() {
        String ahead = group("a-first", "", "", 1) + pod("a-first-0", "", "a-first", "");
        assertThat(why(node(1) + ahead + update(1, 1, 1, 1), "llm"))
                .contains("the new ones may have to wait even then: kubectl patch deployment/llm")
                .doesNotContain("fits with maxSurge");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        3 | - starts with podManagementPolicy: Parallel
        2 | It cannot start without this change, though it may then wait for room
        """)
    void anOrderedStatefulSetIsToldToCreateItsPodsTogether(int cpus, String advice) {
        String set = """
                ---
                {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, annotations: {scheduling.volcano.sh/group-min-member: '3'}},
                 spec: {replicas: 3, template: {spec: {schedulerName: volcano, containers: [{name: c, image: c, resources: {requests: {cpu: 1}}}]}}}}
                """;
        assertThat(GpuSnapshots.run(CliRun.node("one", cpus) + set, "why", "sts/db", "--snapshot=-")
                        .out())
                .contains(
                        "statefulset/db is waiting: NotEnoughTasks",
                        "the gang can never form",
                        advice,
                        "kubectl replace --force")
                .doesNotContain("fits with minMember");
    }

    @Test
    void aWorkloadWithoutAPodGroupIsExplainedByOneOfItsPods() {
        assertThat(why(node(1) + pod("db-0", "apps/v1 StatefulSet db", "", ""), "db"))
                .startsWith("statefulset/db has pods, but no PodGroup")
                .contains("pod/db-0 is waiting");
    }

    @Test
    void simulateTakesOutAllJobsOfAWorkload() throws IOException {
        String cluster = node(2) + update(2, 2, 1, 1) + job("next", 2, "", "");
        JsonNode result = run(cluster, "simulate", "-f", "-", "--without=deploy/llm", "-o=json")
                .json();
        assertThat(result.path("jobs")).singleElement().satisfies(job -> {
            assertThat(job.path("workload").asText()).isEqualTo("vcjob/next");
            assertThat(job.at("/nodes/one").asInt()).isEqualTo(2);
        });
    }

    @Test
    void aFlowInASnapshotShowsItsJobsAndExplainsTheOneThatWaits() {
        String step = job("etl-train", 2, "uid: t," + ownedBy("flow.volcano.sh/v1alpha1 JobFlow etl"), "");
        assertThat(why(node(1) + step, "jf/etl"))
                .contains("jobflow/etl has 1 job", "vcjob/etl-train is waiting", "A snapshot holds no JobFlows");
    }

    private static WorkloadOverview flow(String phase, String ofTrain) {
        String flow = """
                {apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: etl}, spec: {flows: [
                  {name: fetch}, {name: train, dependsOn: {targets: [fetch]}}, {name: absent},
                  {name: report, dependsOn: {targets: [fetch, train]}}]},
                 status: {state: {phase: %s}, conditions: {etl-fetch: {phase: Completed}, etl-train: {phase: %s}}}}
                ---
                {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: etl-train}, status: {state: {phase: %s, reason: Why}}}
                """.formatted(phase, ofTrain, ofTrain);
        var documents = ManifestReader.read("test", flow);
        return FlowOverview.of(
                new StoredObject(JobFlow.class, documents.getFirst().json()),
                List.of(new StoredObject(Job.class, documents.getLast().json())),
                "absent"::equals);
    }

    @Test
    void eachStepOfAFlowSaysWhatItWaitsFor() {
        assertThat(flow("Running", "Pending").parts())
                .containsExactly(
                        new WorkloadOverview.Part("fetch", "", "Completed", "its job has been deleted"),
                        new WorkloadOverview.Part("train", "vcjob/etl-train", "Pending", "Why"),
                        new WorkloadOverview.Part(
                                "absent", "", "NotStarted", "waits for JobTemplate \"absent\", which does not exist"),
                        new WorkloadOverview.Part("report", "", "NotStarted", "waits for step train"));
    }

    @Test
    void aFailedFlowNamesTheStep() {
        WorkloadOverview failed = flow("Failed", "Failed");
        assertThat(failed.state()).isEqualTo("has failed at step train");
        assertThat(failed.parts().getLast().reason()).isEqualTo("no step starts once the flow is Failed");
    }

    @Test
    void aFlowSaysThatItWasCancelledOrIsToBeRetried() {
        assertThat(stateOfFailedFlowWith("merapi.io/cancel: u")).isEqualTo("was cancelled");
        assertThat(stateOfFailedFlowWith("merapi.io/retry: x")).startsWith("is Failed, and is to be retried");
    }

    private static String stateOfFailedFlowWith(String annotation) {
        String flow =
                "{apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: etl, uid: u, annotations: {%s}},"
                                .formatted(annotation)
                        + " status: {state: {phase: Failed}}}";
        return FlowOverview.of(
                        new StoredObject(
                                JobFlow.class,
                                ManifestReader.read("test", flow).getFirst().json()),
                        List.of(),
                        _ -> false)
                .state();
    }
}
