package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.DenyPolicy;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * For each reason that a job can be pending, {@code why} names the cause, and the commands that it suggests start the
 * job.
 */
@EndToEnd
class WhyTest {
    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;

    WhyTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
    }

    private JsonNode why(String name, String reason) {
        JsonNode answer = shell.json("kubectl merapi why " + name + " --search-for=1m");
        assertThat(answer.path("reason").asText()).as(answer.toPrettyString()).isEqualTo(reason);
        return answer;
    }

    private JsonNode whyJob(String reason) {
        workloads.awaitReason("j", reason);
        return why("j", reason);
    }

    private static JsonNode suggestion(JsonNode answer, String change) {
        return answer.path("suggestions")
                .valueStream()
                .filter(each -> each.path("change").asText().startsWith(change))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no suggestion " + change + " in " + answer.toPrettyString()));
    }

    private void applySuggestion(JsonNode answer, String change) {
        JsonNode commands = suggestion(answer, change).path("commands");
        assertThat(commands).isNotEmpty();
        commands.forEach(command -> shell.run(command.asText()));
    }

    private void run(String job, int pods, Object... manifests) {
        workloads.submit(manifests);
        workloads.awaitBound(job, pods);
    }

    @Test
    void aSpentResourceQuota() {
        cluster.add(node("a").cpu(16));
        run(
                "first",
                6,
                "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 8}}}",
                vcjob("first", 6));
        cluster.eventually(() ->
                assertThat(cluster.kubectl("get", "quota", "team").stdout()).contains("6/8"));
        workloads.submit(vcjob("j", 6));
        applySuggestion(whyJob("ResourceQuotaSpent"), "fits if ResourceQuota team allows 12 pods");
        workloads.awaitBound("j", 6);
    }

    @Test
    void growthBehindAnotherJob() {
        cluster.add(node("a").cpu(4));
        run("j", 2, vcjob("j", 2));
        run("other", 2, vcjob("other", 2));
        cluster.kubectl("patch", "vcjob", "j", "--type=json", "-p", """
                [{"op": "replace", "path": "/spec/minAvailable", "value": 4},
                 {"op": "replace", "path": "/spec/tasks/0/replicas", "value": 4}]""").orThrow();
        assertThat(whyJob("NotEnoughResources").path("suggestions")).isNotEmpty();
    }

    @Test
    void behindOtherGangs() {
        cluster.add(node("a").cpu(8));
        run("small", 2, vcjob("small", 2).withSpec("{'runningEstimate': '1h'}"));
        run("large", 4, vcjob("large", 4).withSpec("{'runningEstimate': '2h'}"));
        workloads.submit(vcjob("ahead", 8));
        workloads.awaitReason("ahead", "NotEnoughResources");
        workloads.submit(vcjob("j", 4));
        JsonNode answer = whyJob("NotEnoughResources");

        assertThat(answer.path("holders")
                        .valueStream()
                        .map(holder -> holder.path("name").asText() + " "
                                + holder.path("amount").asText()))
                .containsExactly("vcjob/large 4", "vcjob/small 2");
        assertThat(Instant.parse(answer.path("expectedStart").asText())).isInTheFuture();
        assertThat(shell.run("kubectl merapi why j --search-for=1m"))
                .contains(
                        "vcjob/j is waiting: NotEnoughResources",
                        "2 of 2 in queue default, behind vcjob/ahead",
                        "fits with minAvailable 2");
        applySuggestion(answer, "fits without vcjob/large");
        workloads.awaitBound("j", 4);
    }

    @Test
    void aGangThatCanNeverFit() {
        cluster.addNodes(3, node -> node.cpu(2));
        workloads.submit(vcjob("j", 8));
        JsonNode answer = whyJob("GangTooLarge");
        suggestion(answer, "fits with 1 more node like node-0");
        applySuggestion(answer, "fits with minAvailable 6");
        workloads.awaitBound("j", 6);
    }

    @Test
    void aJobWithTooLargeAPodIsResizedAndKeepsItsOtherFields() {
        cluster.addNodes(2, node -> node.cpu(5));
        workloads.submit(vcjob("j", 1).limit("cpu", "7").podAnnotation("note", "kept"));
        applySuggestion(whyJob("PodTooLarge"), "fits with 5 cpu");
        workloads.awaitBound("j", 1);
        assertThat(workloads.boundPods("j").getFirst().getMetadata().getAnnotations())
                .containsEntry("note", "kept");
    }

    @Test
    void aJobThatHasStartedMeanwhileIsNotResized() {
        cluster.add(node("a"));
        workloads.submit(vcjob("j", 1).limit("cpu", "7"));
        String command = suggestion(whyJob("PodTooLarge"), "fits with 4 cpu")
                .at("/commands/0")
                .asText();
        cluster.add(node("b").cpu(8));
        workloads.awaitReason("j", "GangStarted");
        String uid = cluster.job("j").getMetadata().getUid();

        assertThat(shell.tryRun(command).ok()).isFalse();
        assertThat(cluster.job("j").getMetadata().getUid()).isEqualTo(uid);
    }

    @Test
    void noNodeMatches() {
        cluster.add(node("a"));
        workloads.submit(vcjob("j", 1).nodeSelector("example.com/disk", "ssd"));
        applySuggestion(whyJob("NoMatchingNode"), "fits without its nodeSelector example.com/disk");
        workloads.awaitBound("j", 1);
    }

    @Test
    void aMemberWhoseNodeWasDrained() {
        cluster.addNodes(3, node -> node.cpu(1));
        run("j", 3, vcjob("j", 3));
        shell.run("kubectl drain node-1 --force");
        applySuggestion(whyJob("NotEnoughResources"), "fits with node-1 back in service");
        workloads.awaitBound("j", 3);
    }

    @ParameterizedTest
    @CsvSource({
        "3, ExceedsQueueCapability, fits in queue default",
        "2, QueueAtCapability, fits with a capability of 3 cpu for queue team"
    })
    void overItsQueuesCapability(int pods, String reason, String change) {
        cluster.add(node("a").cpu(8));
        run("first", 1, queue("team", "capability: {cpu: 2}"), vcjob("first", 1).queue("team"));
        shell.run("kubectl annotate namespace " + cluster.namespace() + " " + Keys.QUEUE_CHOICE + "=team");
        workloads.submit(vcjob("j", pods).queue("team"));
        applySuggestion(whyJob(reason), change);
        workloads.awaitBound("j", pods);
    }

    @Test
    void inAClosedQueue() {
        workloads.submit(
                queue("team", "weight: 1"),
                queue("part", "parent: team"),
                vcjob("j", 1).queue("part"));
        workloads.awaitReason("j", "NoMatchingNode");
        shell.run("kubectl merapi queue close team");
        workloads.awaitReason("j", "QueueNotOpen");
        cluster.add(node("a"));
        applySuggestion(why("j", "QueueNotOpen"), "starts once queue team is open");
        workloads.awaitBound("j", 1);
    }

    @Test
    void whileNodesAreReservedForALargeGang() {
        cluster.setSchedulerConf(SchedulerConfig.BUILT_IN.replace(
                "- name: gang", "- name: gang\n  - {name: sla, arguments: {sla-waiting-time: 1s}}"));
        cluster.add(node("a"));
        run("first", 2, vcjob("first", 2));
        workloads.submit(vcjob("large", 4));
        workloads.awaitMessage("large", "reserved for it");
        workloads.submit(vcjob("j", 1));
        JsonNode answer = whyJob("NotEnoughResources");

        assertThat(answer.path("holders"))
                .anyMatch(holder -> holder.path("name").asText().equals("vcjob/large")
                        && holder.path("kept").asBoolean());
        applySuggestion(answer, "fits without vcjob/large");
        workloads.awaitBound("j", 1);
    }

    @ParameterizedTest
    @CsvSource({"true, starts with priorityClassName high", "false, fits without vcjob/low"})
    void whereOnlyAnEvictionWouldHelp(String preemptable, String change) {
        cluster.setSchedulerConf(SchedulerConfig.BUILT_IN.replace("allocate,", "allocate, preempt,"));
        cluster.add(node("a"));
        shell.run("kubectl create priorityclass high --value=9");
        run("low", 4, vcjob("low", 4).annotation(Keys.PREEMPTABLE, preemptable));
        workloads.submit(
                preemptable.equals("true") ? vcjob("j", 2) : vcjob("j", 2).priorityClass("high"));
        JsonNode answer = whyJob("NotEnoughResources");

        assertThat(answer.path("message").asText().contains(Keys.PREEMPTABLE)).isEqualTo(preemptable.equals("false"));
        assertThat(suggestion(answer, change).path("evicts")).hasSize(preemptable.equals("true") ? 1 : 0);
        applySuggestion(answer, change);
        workloads.awaitBound("j", 2);
    }

    @Test
    void podsAboveTheMinimumOfARunningJob() {
        cluster.add(node("a"));
        run("other", 2, vcjob("other", 2));
        run("j", 2, vcjob("j", 4).minAvailable(2));
        cluster.eventually(() -> assertThat(workloads
                        .groupOf("j")
                        .getStatus()
                        .conditions()
                        .getFirst()
                        .reason())
                .isEqualTo("ExtraPodsWaiting"));
        applySuggestion(why("j", "ExtraPodsWaiting"), "fits without vcjob/other");
        workloads.awaitBound("j", 4);
    }

    private void submitPod() {
        cluster.add(node("a"));
        workloads.submit(
                "{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {scheduling.k8s.io/group-name: g}}, spec: {schedulerName: volcano, containers: [{name: c, image: c}]}}");
    }

    @Test
    void aPodWithoutItsGroup() {
        submitPod();
        applySuggestion(why("p", "PodGroupNotFound"), "starts once PodGroup g exists");
        cluster.eventually(
                () -> assertThat(cluster.pod("p").getSpec().getNodeName()).isEqualTo("a"));
    }

    @Test
    void aPodWithoutItsQueue() {
        cluster.add(node("a"));
        workloads.submit("""
                {apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {scheduling.volcano.sh/queue-name: team}},
                 spec: {schedulerName: volcano, containers: [{name: c, image: i}]}}""");
        cluster.eventually(
                () -> assertThat(workloads.scheduledCondition("p").getReason()).isEqualTo("QueueNotFound"));
        applySuggestion(why("p", "QueueNotFound"), "starts once queue team exists");
        cluster.eventually(
                () -> assertThat(cluster.pod("p").getSpec().getNodeName()).isEqualTo("a"));
    }

    @Test
    void aGroupShortOfMembers() {
        workloads.submit(
                "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 3}}");
        submitPod();
        applySuggestion(why("podgroup/g", "NotEnoughTasks"), "fits with minMember 1");
        cluster.eventually(
                () -> assertThat(cluster.pod("p").getSpec().getNodeName()).isEqualTo("a"));
    }

    @Test
    void aRefusedBindIsQuoted() {
        cluster.add(node("a"));
        try (var _ = DenyPolicy.ofBinding(cluster, "j-w-0")) {
            workloads.submit(vcjob("j", 1));
            assertThat(whyJob("BindRefused").path("message").asText()).contains(DenyPolicy.MESSAGE);
        }
        workloads.awaitBound("j", 1);
    }

    @Test
    void aCauseOutsideTheSchedulerIsQuotedAndNothingIsGuessed() {
        cluster.add(node("a"));
        workloads.submit(vcjob("j", 1).withPodSpec("{'serviceAccountName': 'absent'}"));
        JsonNode answer = whyJob("PodRefused");
        assertThat(answer.path("message").asText()).contains("absent");
        assertThat(answer.path("suggestions")).isEmpty();
    }

    @Test
    void aUserOfOneNamespaceGetsWhatTheJobSaysAndWhatIsHidden() {
        cluster.add(node("a"));
        shell.run(
                "kubectl create role reader --verb=get,list --resource=jobs.batch.volcano.sh,pods; kubectl create rolebinding reader --role=reader --user=reader");
        workloads.submit(vcjob("j", 8));
        workloads.awaitReason("j", "GangTooLarge");

        assertThat(shell.run("kubectl merapi why j --as=reader"))
                .contains("GangTooLarge", "Hidden from you: ", "nodes")
                .doesNotContain("fits");
        assertThat(shell.tryRun("kubectl merapi jobs --as=reader").orThrow().toString())
                .contains("GangTooLarge", "Hidden from you: podgroups");
        assertThat(shell.tryRun("kubectl merapi simulate --as=reader").stderr())
                .startsWith("error: this needs the right to list");
    }
}
