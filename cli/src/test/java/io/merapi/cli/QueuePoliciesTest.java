package io.merapi.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** why and simulate in a cluster with QueuePolicies. */
class QueuePoliciesTest {
    private static final String VISION = """
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: vision}, spec: {}}
            ---
            {apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: vision},
             spec: {namespaceSelector: {matchLabels: {%s}}}}
            """;

    /** A PodGroup in a queue with no capability, beside the queue vision. */
    private static String snapshot(String team, String group) {
        return """
            {apiVersion: cli.merapi.io/v1, kind: Snapshot, takenAt: '2026-01-01T00:00:00Z', schedulerNames: [volcano],
             schedulerConf: '{actions: "enqueue, allocate", tiers: [{plugins: [{name: gang}, {name: proportion}]}]}'}
            ---
            {apiVersion: v1, kind: Node, metadata: {name: one, uid: one}, status: {allocatable: {cpu: '4', memory: 4Gi, pods: '9'}}}
            ---
            {apiVersion: v1, kind: Namespace, metadata: {name: default, uid: ns, labels: {team: %s}}}
            ---
            {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low, uid: low}, value: 1}
            ---
            {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high, uid: high}, value: 9}
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: small, uid: s}, spec: {capability: {cpu: '1'}}}
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: vision, uid: v}, spec: {}}
            ---
            {apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: vision, uid: p},
             spec: {namespaceSelector: {matchLabels: {team: vision}}, priorityClasses: [low]}}
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g, namespace: default, uid: g},
             spec: {minMember: 1, %s}, status: {phase: Pending}}
            ---
            {apiVersion: v1, kind: Pod, metadata: {name: p, namespace: default, uid: p, annotations: {scheduling.k8s.io/group-name: g}},
             spec: {schedulerName: volcano, containers: [{name: c, resources: {requests: {cpu: '2'}}}]}, status: {phase: Pending}}
            """.formatted(team, group);
    }

    private static String why(String team, String group) {
        byte[] cluster = snapshot(team, group).getBytes(UTF_8);
        CliRun why = CliRun.of("kubectl-merapi", cluster, "why", "podgroup/g", "--snapshot=-");
        assertThat(why.err()).isEmpty();
        return why.out();
    }

    @Test
    void whySuggestsAQueueOnlyToANamespaceThatMayUseIt() {
        assertThat(why("vision", "queue: small")).contains("fits in queue vision");
        assertThat(why("speech", "queue: small"))
                .contains("ExceedsQueueCapability")
                .doesNotContain("vision");
    }

    @Test
    void whyDoesNotSuggestAQueueThatRefusesTheJobsClass() {
        assertThat(why("vision", "queue: small, priorityClassName: high")).doesNotContain("fits in queue vision");
    }

    @Test
    void whyNamesThePolicyAndSuggestsAClassThatItAllows() {
        assertThat(why("speech", "queue: vision"))
                .contains("NamespaceNotAllowed", "QueuePolicy \"vision\"", "may use the queue small.");
        assertThat(why("vision", "queue: vision, priorityClassName: high"))
                .contains("PriorityClassNotAllowed", "starts with priorityClassName low");
    }

    @Test
    void simulateKeepsToTheLimitsPerUser() throws IOException {
        String policy =
                "---\n{apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: default}, spec: {perUser: {maxRunningJobs: 1}}}\n";

        JsonNode jobs = CliRun.simulate(
                        CliRun.node("one", 8) + policy + CliRun.job("a", 1, "", "") + CliRun.job("b", 1, "", ""),
                        "-o=json")
                .json()
                .path("jobs");

        assertThat(jobs.at("/0/nodes")).hasToString("{\"one\":1}");
        assertThat(jobs.path(1).toString()).contains("UserAtLimit");
    }

    @Test
    void simulateRefusesAJobAsAdmissionWould() {
        CliRun run = CliRun.simulate(
                CliRun.node("one", 2) + VISION.formatted("team: vision") + CliRun.job("j", 1, "", "queue: vision,"));

        assertThat(run.err()).contains("namespace \"default\" may not use queue \"vision\"", "it may use default");
    }

    @Test
    void simulateAdmitsANamespaceByItsLabelsOrByItsNameAlone() throws IOException {
        String job = CliRun.job("j", 1, "", "queue: vision,");
        String labelled = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {team: vision}}}\n";

        for (String policy : new String[] {
            VISION.formatted("team: vision") + labelled, VISION.formatted("kubernetes.io/metadata.name: default")
        }) {
            assertThat(CliRun.simulate(CliRun.node("one", 2) + policy + job, "-o=json")
                            .json()
                            .at("/jobs/0/nodes"))
                    .hasToString("{\"one\":1}");
        }
    }

    @Test
    void simulateRefusesAMalformedPolicy() {
        assertThat(CliRun.simulate(CliRun.node("one", 2) + VISION.formatted("team: 'a b'"))
                        .err())
                .contains("spec.namespaceSelector.matchLabels");
    }
}
