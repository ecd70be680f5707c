package io.merapi.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** why and simulate for pods that wait for a queue, or for a node that has rejected them. */
class WaitingPodsTest {
    private static final String CLUSTER = """
            {apiVersion: cli.merapi.io/v1, kind: Snapshot, takenAt: '2026-01-01T00:00:00Z', schedulerNames: [volcano],
             schedulerConf: '{actions: "enqueue, allocate", tiers: [{plugins: [{name: gang}, {name: predicates}]}]}'}
            ---
            {apiVersion: v1, kind: Node, metadata: {name: one, uid: one}, status: {allocatable: {cpu: '4', memory: 4Gi, pods: '9'}}}
            ---
            {apiVersion: v1, kind: Namespace, metadata: {name: default, uid: ns, annotations: {scheduling.volcano.sh/queue-name: ours}}}
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: shut, uid: shut}, spec: {}, status: {state: Closed}}
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: open, uid: open}, spec: {}, status: {state: Open}}
            ---
            {apiVersion: v1, kind: Pod, metadata: {name: p, namespace: default, uid: 00000000-0000-0000-0000-000000000000, %s},
             spec: {schedulerName: volcano, containers: [{name: c, resources: {requests: {cpu: '1'}}}]},
             status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: %s, message: '%s'}]}}
            """;
    private static final String REJECTION =
            "the nodes with room are avoided, because their kubelets rejected such a pod: "
                    + "node \"one\" (OutOfcpu, rejection 5, until 2026-01-01T00:02:00Z)";
    private static final String REJECTED =
            CLUSTER.formatted("annotations: {scheduling.k8s.io/group-name: g}", "Unschedulable", REJECTION)
                    + """
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g, namespace: default, uid: g},
             spec: {minMember: 1, queue: open},
             status: {phase: Inqueue, conditions: [{type: Unschedulable, status: 'True', reason: RejectedByNode, message: '%s'}]}}
            """.formatted(REJECTION);

    private static String why(String cluster) {
        CliRun why = CliRun.of("kubectl-merapi", cluster.getBytes(UTF_8), "why", "pod/p", "--snapshot=-");
        assertThat(why.err()).isEmpty();
        return why.out();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            team | queue "team" does not exist | QueueNotFound   | starts once queue team exists
            ''   | queue "ours" does not exist | QueueNotFound   | starts once queue ours exists
            shut | queue "shut" is Closed      | QueueNotOpen    | kubectl merapi queue open shut
            open | queue "open" is a parent    | PodGroupRefused | once that refusal is mended
            """)
    void aPodWhoseGroupIsRefusedGetsTheRemedy(String queue, String refusal, String reason, String remedy) {
        String annotations =
                "annotations: {scheduling.volcano.sh/queue-name: '%s', merapi.io/pod-group-refused: 'spec.queue: %s'}"
                        .formatted(queue, refusal);
        String owner =
                ", ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: rs, uid: 11111111-1111-1111-1111-111111111111, controller: true}]";

        assertThat(why(CLUSTER.formatted(annotations, reason, refusal))).contains(reason, refusal, remedy);
        assertThat(why(CLUSTER.formatted(annotations + owner, reason, refusal))).contains(reason, refusal, remedy);
    }

    @ParameterizedTest
    @CsvSource({"4, true", "5, false"})
    void theRemedyIsPromisedOnlyIfTheWorkloadsWholeGangWouldStart(int size, boolean starts) {
        String refusal = "queue \"team\" does not exist";
        String metadata = """
                annotations: {scheduling.volcano.sh/queue-name: team, merapi.io/pod-group-refused: 'minMember %d: spec.queue: %s'},
                 ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: rs, uid: 11111111-1111-1111-1111-111111111111, controller: true}]""".formatted(size, refusal);
        String cluster = CLUSTER.formatted(metadata, "QueueNotFound", refusal);
        String pod = cluster.substring(cluster.lastIndexOf("---"));
        String peers = IntStream.range(1, size)
                .mapToObj(peer -> pod.replace(": p,", ": p" + peer + ",").replace("0000,", "000" + peer + ","))
                .collect(Collectors.joining());

        String answer = why(cluster + peers);

        assertThat(answer).contains("QueueNotFound", refusal).doesNotContain("minMember");
        assertThat(answer.contains("starts once queue team exists")).isEqualTo(starts);
    }

    @Test
    void aNodeThatRejectsPodsIsNamedAndASimulationAvoidsItAsLong() throws IOException {
        assertThat(why(REJECTED)).contains("RejectedByNode", "node \"one\"", "cordon it");
        assertThat(CliRun.simulate(REJECTED, "-o=json")
                        .json()
                        .at("/jobs/0/start")
                        .asLong())
                .isEqualTo(120);
    }

    @Test
    void aSimulatedJobWithAZeroMinimumIsAGangAndAPinnedOneKeepsToItsNode() throws IOException {
        String pinned = CliRun.job("pinned", 1, "", "").replace("restartPolicy", "nodeName: two, restartPolicy");

        var jobs = CliRun.simulate(
                        CliRun.node("one", 2)
                                + CliRun.node("two", 1)
                                + CliRun.job("gang", 4, "", "minAvailable: 0,")
                                + pinned,
                        "-o=json")
                .json()
                .path("jobs");

        assertThat(jobs.at("/0/reason").asText()).isEqualTo("GangTooLarge");
        assertThat(jobs.at("/1/nodes")).hasToString("{\"two\":1}");
    }
}
