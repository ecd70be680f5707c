package io.merapi.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.estimate.EstimatedCluster;
import io.merapi.cli.objects.Access;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.queues.QueueSummary;
import io.merapi.cli.simulate.Simulation;
import io.merapi.cli.why.ExplainedWorkload;
import io.merapi.cli.why.KubectlRemedyFactory;
import io.merapi.cli.why.Viewer;
import io.merapi.cli.why.WaitExplainer;
import io.merapi.cli.why.WaitExplanation;
import io.merapi.inmemory.store.StoredObject;
import java.io.IOException;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a user is told who sees every PodGroup, but the vcjobs and pods of the namespace own only. */
class OrdinaryUserTest {
    private static final String CLUSTER = GpuSnapshots.node("a", "", "nvidia.com/gpu: 4")
            + GpuSnapshots.node("b", "", "nvidia.com/gpu: 4")
            + queue("team", 3)
            + queue("rest", 1);

    private static boolean editorMay(Access right) {
        return right.verb().equals("list")
                || (right.namespace().equals("own") && right.group().equals("batch.volcano.sh"));
    }

    private static String queue(String name, int weight) {
        return "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, spec: {weight: %d, reclaimable: false}}\n"
                .formatted(name, weight);
    }

    private static String job(String namespace, String name, String queue, int pods, String gpus) {
        return """
                ---
                {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {namespace: %s, name: %s},
                  spec: {queue: %s, tasks: [{name: w, replicas: %d, template: %s}]}}
                """.formatted(namespace, name, queue, pods, GpuSnapshots.template("cpu: 1, " + gpus));
    }

    /** Seven of eight GPUs are in use, and z-mine waits behind two of its user's jobs in another namespace. */
    private static ClusterSnapshot busy(String resource) {
        return GpuSnapshots.after(CLUSTER
                + by(
                        "user-a",
                        job("other", "a-first", "team", 1, resource + ": 4")
                                + job("other", "a-second", "rest", 3, resource + ": 1")
                                + job("other", "b-ahead", "team", 2, resource + ": 4")
                                + job("other", "c-ahead", "team", 2, resource + ": 4")
                                + job("own", "z-mine", "team", 2, resource + ": 1")
                                + job("other", "zz-behind", "team", 2, resource + ": 4")));
    }

    private static EstimatedCluster estimate(ClusterSnapshot whole, String visibleNamespace) {
        return EstimatedCluster.of(
                new ClusterSnapshot(
                        whole.time(),
                        whole.schedulerSettings(),
                        whole.all().stream()
                                .filter(object -> switch (object.kind()) {
                                    case Class<?> kind
                                    when kind == Pod.class -> object.namespace().equals(visibleNamespace);
                                    case Class<?> kind
                                    when kind == Job.class -> object.namespace().equals("own");
                                    default -> true;
                                })
                                .toList()),
                visibleNamespace::equals);
    }

    private static WaitExplanation why(ClusterSnapshot cluster, Viewer viewer) {
        return WaitExplainer.explain(
                cluster,
                ExplainedWorkload.find(cluster, "own", "z-mine"),
                new KubectlRemedyFactory(List.of()),
                () -> false,
                List.of(),
                viewer);
    }

    private static List<String> changes(WaitExplanation answer) {
        return answer.suggestions().stream()
                .map(WaitExplanation.Suggestion::change)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"nvidia.com/gpu", "merapi.io/gpu"})
    void theQueuesAreAsAnAdministratorSeesThem(String resource) {
        ClusterSnapshot whole = busy(resource);

        for (String visibleNamespace : List.of("own", "none")) {
            EstimatedCluster estimate = estimate(whole, visibleNamespace);

            assertThat(estimate.plausible()).isTrue();
            assertThat(QueueSummary.allIn(
                            estimate.snapshot(), estimate.snapshot().scheduler()))
                    .isEqualTo(QueueSummary.allIn(whole, whole.scheduler()));
        }
    }

    @Test
    void otherWorkloadsAndSharedCardsCountToo() {
        ClusterSnapshot whole = GpuSnapshots.after(CLUSTER
                + GpuSnapshots.SHARED_CARD
                + GpuSnapshots.deployment("plain", GpuSnapshots.template("cpu: 20, nvidia.com/gpu: 2"))
                + job("other", "share", "rest", 2, "merapi.io/gpu: 1, merapi.io/gpu-memory: 16Gi"));
        ClusterSnapshot estimate = estimate(whole, "own").snapshot();

        assertThat(QueueSummary.allIn(estimate, estimate.scheduler()))
                .isEqualTo(QueueSummary.allIn(whole, whole.scheduler()));
    }

    @Test
    void anEstimateThatMissesGpusSaysSo() {
        ClusterSnapshot whole = GpuSnapshots.after(
                GpuSnapshots.SHARED_CARD + GpuSnapshots.deployment("serve", GpuSnapshots.anyGpu("16Gi")));

        assertThat(estimate(whole, "own").plausible()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"nvidia.com/gpu", "merapi.io/gpu"})
    void whyGivesThePlaceInLineAndOnlyTheUsersOwnChanges(String resource) {
        ClusterSnapshot whole = busy(resource);
        WaitExplanation forAdministrator = why(whole, Viewer.UNRESTRICTED);

        WaitExplanation answer =
                why(estimate(whole, "own").snapshot(), new Viewer(OrdinaryUserTest::editorMay, Viewer.Pods.ESTIMATED));

        assertThat(List.of(answer.place(), answer.inLine())).containsExactly(3, 4);
        assertThat(answer.ahead()).isEqualTo(forAdministrator.ahead());
        assertThat(answer.holders()).isEqualTo(forAdministrator.holders());
        assertThat(changes(forAdministrator)).anyMatch(change -> change.startsWith("fits without"));
        assertThat(changes(answer)).containsExactly("fits with minAvailable 1, if its pods can work without the rest");
    }

    @Test
    void aChangeIsNotSuggestedIfItNeedsTheHiddenPodsToBePacked() {
        ClusterSnapshot packed = GpuSnapshots.after(CLUSTER
                + job("other", "first", "team", 6, "nvidia.com/gpu: 1")
                + job("own", "z-mine", "team", 2, "nvidia.com/gpu: 2"));
        var viewer = new Viewer(OrdinaryUserTest::editorMay, Viewer.Pods.ESTIMATED);

        WaitExplanation answer = why(estimate(packed, "own").snapshot(), viewer);

        // The PodGroups would be the same with three pods on each node, where no pod of two GPUs fits.
        assertThat(changes(why(packed, Viewer.UNRESTRICTED)))
                .contains("fits with minAvailable 1, if its pods can work without the rest");
        assertThat(changes(answer)).doesNotContain("fits with minAvailable 1, if its pods can work without the rest");
        assertThat(answer.holders()).isNotEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"nvidia.com/gpu", "cpu"})
    void anEstimateThatOverstatesAGroupsPodsSaysSo(String resource) {
        String pod = """
                ---
                {apiVersion: v1, kind: Pod, metadata: {namespace: other, name: %s, annotations: {scheduling.k8s.io/group-name: g}},
                  spec: {schedulerName: volcano, containers: [{name: c, image: c, resources: {limits: {%s: 1}}}]}}
                """;
        ClusterSnapshot whole = GpuSnapshots.after(CLUSTER
                + """
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {namespace: other, name: g},
                  spec: {minMember: 1, minResources: {%s: 2}}}
                """.formatted(resource)
                + pod.formatted("driver", resource)
                + pod.formatted("executor", resource));

        assertThat(estimate(whole, "own").plausible()).isFalse();
    }

    @Test
    void theSharesAreCalledInexactWhileReplicasOfAHiddenDeploymentWait() {
        String deployment = GpuSnapshots.deployment("serve", GpuSnapshots.template("nvidia.com/gpu: 4"));
        IntFunction<List<String>> notes = replicas -> estimate(
                        GpuSnapshots.after(
                                CLUSTER + deployment.replace("{template:", "{replicas: " + replicas + ", template:")),
                        "own")
                .notesOnShares();

        assertThat(notes.apply(2)).isEmpty();
        assertThat(notes.apply(3)).singleElement().asString().contains("may be inexact");
    }

    @Test
    void theEstimateHoldsInATreeOfQueues() {
        ClusterSnapshot whole = GpuSnapshots.after(CLUSTER
                + queue("child", 1).replace("weight", "parent: team, weight")
                + job("other", "first", "child", 3, "nvidia.com/gpu: 2, memory: 1Gi")
                + job("own", "second", "rest", 1, "nvidia.com/gpu: 1"));

        assertThat(estimate(whole, "own").notesOnShares()).isEmpty();
    }

    private static String by(String user, String job) {
        return job.replace(
                "metadata: {",
                "metadata: {annotations: {merapi.io/user: " + user + ", merapi.io/running-estimate: 2h}, ");
    }

    /** The snapshot of the same cluster an hour later. */
    private static ClusterSnapshot later(ClusterSnapshot cluster) {
        return new Simulation(cluster)
                .runUntil(cluster.time().plusSeconds(3_600))
                .snapshot();
    }

    @Test
    void theLineFollowsTheUsersPastUseAndTheHoldersEndAsTheyReallyDo() {
        ClusterSnapshot whole = later(GpuSnapshots.after(CLUSTER
                + by("user-b", job("other", "a-first", "team", 2, "nvidia.com/gpu: 4"))
                + by("user-b", job("other", "b-older", "team", 2, "nvidia.com/gpu: 4"))
                + by("user-c", job("other", "c-light", "team", 2, "nvidia.com/gpu: 4"))
                + by("user-a", job("own", "z-mine", "team", 2, "nvidia.com/gpu: 4"))));
        WaitExplanation forAdministrator = why(whole, Viewer.UNRESTRICTED);

        WaitExplanation answer =
                why(estimate(whole, "own").snapshot(), new Viewer(OrdinaryUserTest::editorMay, Viewer.Pods.ESTIMATED));

        assertThat(answer.ahead()).isEqualTo(forAdministrator.ahead()).containsExactly("vcjob/c-light in other");
        assertThat(answer.holders().getFirst())
                .isEqualTo(forAdministrator.holders().getFirst());
    }

    @ParameterizedTest
    @CsvSource({"own, true, true", "other, true, false", "own, false, false"})
    void anotherQueueIsSuggestedOnlyIfItIsKnownToAdmitTheNamespace(
            String admitted, boolean seesPolicies, boolean suggested) {
        ClusterSnapshot whole = GpuSnapshots.after(CLUSTER.replace("weight: 3", "capability: {nvidia.com/gpu: 4}")
                + """
                ---
                {apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: default},
                  spec: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}}
                ---
                {apiVersion: v1, kind: Namespace, metadata: {name: own, labels: {kubernetes.io/metadata.name: own}}}
                """.formatted(admitted)
                + job("other", "first", "team", 1, "nvidia.com/gpu: 4")
                + job("own", "z-mine", "team", 1, "nvidia.com/gpu: 1"));
        var viewer = new Viewer(
                right -> editorMay(right) && (seesPolicies || !right.resource().equals("queuepolicies")),
                Viewer.Pods.ESTIMATED);

        List<String> changes = changes(why(estimate(whole, "own").snapshot(), viewer));

        assertThat(changes.stream().anyMatch(change -> change.startsWith("fits in queue default")))
                .as("%s", changes)
                .isEqualTo(suggested);
        assertThat(changes).noneMatch(change -> change.contains("capability"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'spec': {'minMember': 2147483647}, 'status': {'running': -5, 'succeeded': -2147483647}}",
                "{'spec': {'minMember': -1, 'minResources': {'cpu': '-1', 'a b': '1e99'}}}",
                "{'metadata': {'annotations': {'merapi.io/task-shapes': '{\\'tasks\\': [{\\'replicas\\': 2, \\'gpu\\': {\\'count\\': -1}}, {\\'replicas\\': -3}]}'}}}"
            })
    void anotherTenantsAbsurdPodGroupDoesNotFailTheCommand(String patch) throws IOException {
        ClusterSnapshot whole = busy("nvidia.com/gpu");
        StoredObject group = whole.all(PodGroup.class).iterator().next();
        ObjectNode absurd = group.patched(
                        Json.MAPPER.readTree("{\"metadata\": {\"annotations\": {\"merapi.io/task-shapes\": null}}}"))
                .patched(Json.MAPPER.readTree(patch.replace('\'', '"')))
                .json();
        var cluster = new ClusterSnapshot(
                whole.time(),
                whole.schedulerSettings(),
                Stream.concat(whole.all().stream(), Stream.of(new StoredObject(PodGroup.class, absurd)))
                        .toList());

        EstimatedCluster estimate = estimate(cluster, "own");

        assertThat(estimate.plausible()).isFalse();
        assertThat(why(estimate.snapshot(), new Viewer(_ -> true, Viewer.Pods.PARTLY_ESTIMATED))
                        .place())
                .isPositive();
    }

    @Test
    void aUserWhoMayChangeNothingIsToldSo() {
        WaitExplanation answer =
                why(estimate(busy("nvidia.com/gpu"), "none").snapshot(), new Viewer(_ -> false, Viewer.Pods.ESTIMATED));

        assertThat(answer.place()).isEqualTo(3);
        assertThat(answer.suggestions()).isEmpty();
        assertThat(answer.notes()).anyMatch(note -> note.contains("no right to make"));
    }

    @Test
    void ifPodsOfAnotherSchedulerFillTheNodesThePlaceIsKeptAndNothingIsSuggested() {
        String foreign =
                "---\n{apiVersion: v1, kind: Pod, metadata: {namespace: other, name: on-%1$s}, spec: {nodeName: %1$s,"
                        + " containers: [{name: c, image: c, resources: {limits: {nvidia.com/gpu: 4}}}]}}\n";
        ClusterSnapshot whole = GpuSnapshots.after(CLUSTER
                + foreign.formatted("a")
                + foreign.formatted("b")
                + job("other", "ahead", "team", 1, "nvidia.com/gpu: 1")
                + job("own", "z-mine", "team", 2, "nvidia.com/gpu: 1"));

        WaitExplanation answer =
                why(estimate(whole, "own").snapshot(), new Viewer(OrdinaryUserTest::editorMay, Viewer.Pods.ESTIMATED));

        assertThat(answer.ahead()).containsExactly("vcjob/ahead in other");
        assertThat(answer.reason()).isEqualTo(why(whole, Viewer.UNRESTRICTED).reason());
        assertThat(answer.suggestions()).isEmpty();
        assertThat(answer.notes()).singleElement().asString().contains("depends on pods that you may not list");
    }

    @Test
    void simulateTakesTheUserAsGiven() {
        ClusterSnapshot end = GpuSnapshots.after(
                CliRun.node("a", 4) + CliRun.job("j", 1, "annotations: {merapi.io/user: user-a},", ""));

        assertThat(end.all(Pod.class))
                .singleElement()
                .satisfies(pod ->
                        assertThat(pod.annotation("merapi.io/bound-user")).isEqualTo("user-a"));
    }
}
