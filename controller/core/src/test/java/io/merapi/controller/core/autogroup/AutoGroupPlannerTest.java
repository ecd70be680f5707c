package io.merapi.controller.core.autogroup;

import static io.merapi.controller.core.TerseJson.json;
import static io.merapi.controller.core.TerseJson.read;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.NetworkTopology;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.workload.OwnerChain;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The PodGroups that the controller creates for pods that have none. */
class AutoGroupPlannerTest {
    private static final String OF_REPLICA_SET = """
            {metadata: {ownerReferences: [{apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'rs', uid: 'rs1',
                                           controller: true}]}}""";
    private static final String JOINED = "{metadata: {annotations: {'scheduling.k8s.io/group-name': 'podgroup-p1'}}}";
    private static final PodGroupStateFacts GROUP = PodGroupStateFacts.of(
            read(PodGroup.class, "{metadata: {namespace: 'ns', name: 'podgroup-p1', uid: 'g1'}}"));

    private static List<MemberPodFacts> pod(String... patches) {
        ObjectNode pod = json("""
                {metadata: {namespace: 'ns', name: 'p', uid: 'p1'},
                 spec: {schedulerName: 'volcano', containers: [{resources: {requests: {cpu: '2'}}}]}}""");
        Arrays.stream(patches).forEach(patch -> MergePatch.apply(pod, json(patch)));
        return MemberPodFacts.of(Json.MAPPER.convertValue(pod, PartialPod.class), Set.of("volcano")).stream()
                .toList();
    }

    private static WorkloadFacts workload(int replicas, String minMember, boolean inherit) {
        String metadata = """
                {uid: 'rs1', annotations: {'scheduling.volcano.sh/group-min-member': '%s', 'volcano.sh/preemptable': 'true',
                                           'volcano.sh/sla-waiting-time': '1h', other: 'x'}}""".formatted(minMember);
        return WorkloadFacts.of(read(ObjectMeta.class, metadata), replicas, inherit);
    }

    private static PodGroup created(List<MemberPodFacts> members, WorkloadFacts workload) {
        return ((AutoGroupAction.Create)
                        AutoGroupPlanner.plan(members, workload, null).getFirst())
                .group();
    }

    @Test
    void theStepOfAWorkflowRecordsTheWorkflowOnItsOwnGroup() {
        PodGroup group = created(pod("""
                {metadata: {ownerReferences: [{apiVersion: 'argoproj.io/v1alpha1', kind: 'Workflow', name: 'w', uid: 'w1',
                                               controller: true}]}}"""), null);
        assertThat(OwnerChain.workloadOf(group.getMetadata())).hasToString("workflow/w");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ownerReferences: [{apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', name: 'r', controller: true}] | rollout/r
            ownerReferences: [{apiVersion: 'apps/v1', kind: 'Deployment', name: 'long', controller: true}]        | deployment/long
            ownerReferences: []                                                                                   | replicaset/web-5555555555
            """)
    void aGroupGoesByTheRealOwnerOfItsReplicaSetWhateverItsName(String owners, String name) {
        WorkloadFacts set =
                WorkloadFacts.of(read(ObjectMeta.class, "{name: 'web-5555555555', " + owners + "}"), 1, false);
        PodGroup group = created(pod(OF_REPLICA_SET.replace("'rs'", "'web-5555555555'")), set);
        assertThat(OwnerChain.workloadOf(group.getMetadata())).hasToString(name);
    }

    @Test
    void aPodsOwnQueueGoesBeforeItsWorkloads() {
        MemberPodFacts own = pod("{metadata: {annotations: {'scheduling.volcano.sh/queue-name': 'own'}}}")
                .getFirst();
        assertThat(own.withDefaultQueue("team").queue()).isEqualTo("own");
        assertThat(pod().getFirst().withDefaultQueue("team").queue()).isEqualTo("team");
    }

    @Test
    void aBarePodOwnsAGroupOfOne() {
        PodGroup group = created(pod(), null);

        assertThat(group.getMetadata().getName()).isEqualTo("podgroup-p1");
        assertThat(group.getMetadata().getOwnerReferences())
                .containsExactly(new OwnerReference("v1", null, true, "Pod", "p", "p1"));
        assertThat(group.getSpec())
                .extracting(PodGroupSpec::minMember, PodGroupSpec::queue)
                .containsExactly(1, "default");
        assertThat(group.getStatus().phase()).isEqualTo("Pending");
    }

    @Test
    void aPodThatHasAGroupGetsNoOtherWhenItsAnnotationIsRemoved() {
        String charged = "{metadata: {annotations: {'merapi.io/bound-group': 'train'}}}";

        assertThat(pod(charged, "{spec: {nodeName: 'n'}}")).isEmpty();
        assertThat(pod("""
                {metadata: {ownerReferences: [{apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', name: 'j', uid: 'j1',
                                               controller: true}]}}""")).isEmpty();
        assertThat(pod(charged)).as("a copy of a bound pod's manifest").hasSize(1);
    }

    @Test
    void thePodChoosesQueuePriorityAndTopology() {
        PodGroupSpec spec = created(pod("""
                {spec: {priorityClassName: 'high'}, metadata: {annotations: {'scheduling.volcano.sh/queue-name': 'team',
                  'volcano.sh/network-topology-mode': 'SOFT', 'volcano.sh/network-topology-highest-tier': '2'}}}"""), null).getSpec();

        assertThat(spec)
                .extracting(PodGroupSpec::queue, PodGroupSpec::priorityClassName, PodGroupSpec::networkTopology)
                .containsExactly("team", "high", new NetworkTopology("soft", 2L, null, Map.of()));
    }

    @ParameterizedTest
    @CsvSource({"3, true, 3", "3, false, 1", "-2, true, 1", "many, true, 1"})
    void theWorkloadSizesTheGang(String annotation, boolean inherit, int minMember) {
        PodGroupSpec spec =
                created(pod(OF_REPLICA_SET), workload(5, annotation, inherit)).getSpec();

        assertThat(spec.minMember()).isEqualTo(minMember);
        assertThat(spec.minResources()).containsEntry("cpu", new Quantity(Integer.toString(2 * minMember)));
    }

    @Test
    void aPodThatChoosesTheDefaultQueueHasItsGroupInsistOnIt() {
        List<MemberPodFacts> pod = pod("{metadata: {annotations: {'scheduling.volcano.sh/queue-name': 'default'}}}");

        assertThat(created(pod, null).getMetadata().getAnnotations()).containsEntry(Keys.QUEUE_CHOICE, "default");
    }

    @Test
    void thePodsHintsOverrideTheWorkloads() {
        List<MemberPodFacts> pod =
                pod(OF_REPLICA_SET, "{metadata: {annotations: {'volcano.sh/preemptable': 'false'}}}");

        assertThat(created(pod, workload(1, "1", true)).getMetadata().getAnnotations())
                .isEqualTo(Map.of(
                        Keys.PREEMPTABLE,
                        "false",
                        "volcano.sh/sla-waiting-time",
                        "1h",
                        "merapi.io/inherited",
                        "volcano.sh/sla-waiting-time"));
    }

    @Test
    void aPodSeenBeforeItsWorkloadWaitsForIt() {
        assertThat(AutoGroupPlanner.plan(pod(OF_REPLICA_SET), null, null)).isEmpty();
    }

    @Test
    void anOwnerOfAnotherKindGetsAGroupOfOne() {
        PodGroup group = created(pod(OF_REPLICA_SET.replace("ReplicaSet", "Workflow")), null);

        assertThat(group.getMetadata().getName()).isEqualTo("podgroup-rs1");
    }

    @Test
    void eachStepOfAnArgoWorkflowHasAGroupOfItsOwn() {
        PodGroup group = created(
                pod(OF_REPLICA_SET.replace("ReplicaSet", "Workflow").replace("apps/v1", "argoproj.io/v1alpha1")), null);
        assertThat(group.getMetadata().getOwnerReferences())
                .extracting(OwnerReference::getUid)
                .containsExactly("p1");
    }

    @Test
    void thePodsOfAnOwnerThatIsNoWorkloadSizeTheirOwnGang() {
        String three = "{metadata: {annotations: {'scheduling.volcano.sh/group-min-member': '3'}}}";
        assertThat(created(pod(OF_REPLICA_SET.replace("ReplicaSet", "Deployment"), three), null)
                        .getSpec()
                        .minMember())
                .isEqualTo(3);
        assertThat(created(pod(three), null).getSpec().minMember())
                .as("of a bare pod, which nobody can join")
                .isEqualTo(1);
    }

    @Test
    void aQueueThatIsNamedByALabelGetsAWarning() {
        assertThat(pod("{metadata: {labels: {'volcano.sh/queue-name': 'team'}}}")
                        .getFirst()
                        .queueWarning()
                        .reason())
                .isEqualTo("QueueNotChosen");
    }

    @Test
    void aPodJoinsOnceItsGroupExists() {
        assertThat(AutoGroupPlanner.plan(pod(), null, GROUP))
                .containsExactly(new AutoGroupAction.AddPodToGroup(new ObjectRef("ns", "p", "p1"), "podgroup-p1"));
        assertThat(AutoGroupPlanner.plan(pod(JOINED), null, GROUP)).isEmpty();
    }

    @Test
    void aGroupDeletedUnderAWaitingPodComesBack() {
        assertThat(created(pod(JOINED), null).getMetadata().getName()).isEqualTo("podgroup-p1");
    }

    @Test
    void theGroupGoesAtZeroReplicas() {
        assertThat(AutoGroupPlanner.plan(List.of(), workload(0, "1", true), GROUP))
                .containsExactly(new AutoGroupAction.Delete(GROUP.ref()));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{spec: {schedulerName: 'default-scheduler'}}",
                "{metadata: {annotations: {'scheduling.k8s.io/group-name': 'mine'}}}",
                "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}",
                "{status: {phase: 'Succeeded'}}",
                "{metadata: {annotations: {'scheduling.k8s.io/group-name': 'podgroup-p1'}}, spec: {nodeName: 'n'}}"
            })
    void otherPodsAreLeftAlone(String difference) {
        assertThat(pod(difference)).isEmpty();
    }

    private static WorkloadFacts annotated(int replicas, String annotations) {
        return WorkloadFacts.of(
                read(ObjectMeta.class, "{uid: 'rs1', annotations: {" + annotations + "}}"), replicas, true);
    }

    /** Applies the update, which must be the last one needed. */
    private static PodGroup updated(PodGroup group, List<MemberPodFacts> members, WorkloadFacts workload) {
        var update = (AutoGroupAction.Update) AutoGroupPlanner.plan(members, workload, PodGroupStateFacts.of(group))
                .getFirst();
        PodGroup after =
                Json.MAPPER.convertValue(MergePatch.apply(json(Json.text(group)), update.patch()), PodGroup.class);
        assertThat(AutoGroupPlanner.plan(List.of(), workload, PodGroupStateFacts.of(after)))
                .isEmpty();
        assertThat(AutoGroupPlanner.plan(members, workload, PodGroupStateFacts.of(after)))
                .allMatch(AutoGroupAction.AddPodToGroup.class::isInstance);
        return after;
    }

    @Test
    void aGroupFollowsItsWorkloadWithNoPodToGoBy() {
        PodGroup group = created(
                pod(OF_REPLICA_SET, "{metadata: {annotations: {'volcano.sh/cooldown-time': '1m'}}}"),
                workload(5, "2", true));

        PodGroup after = updated(
                group,
                List.of(),
                annotated(5, "'scheduling.volcano.sh/group-min-member': '5', 'volcano.sh/preemptable': 'false'"));

        assertThat(after.getSpec().minMember()).isEqualTo(5);
        assertThat(after.getSpec().minResources())
                .containsEntry("cpu", new Quantity("10"))
                .containsEntry("pods", new Quantity("5"));
        assertThat(after.getMetadata().getAnnotations())
                .containsEntry(Keys.PREEMPTABLE, "false")
                .containsEntry(Keys.COOLDOWN_TIME, "1m")
                .doesNotContainKey("volcano.sh/sla-waiting-time");
    }

    @Test
    void aNewPodMovesItsGroupBeforeItJoins() {
        WorkloadFacts workload = workload(1, "1", true);
        PodGroup group = created(pod(OF_REPLICA_SET), workload);
        List<MemberPodFacts> edited = pod(OF_REPLICA_SET, """
                {metadata: {annotations: {'scheduling.volcano.sh/queue-name': 'team'}}, spec: {priorityClassName: 'high', containers: [{resources: {requests: {memory: '1Gi'}}}]}}""");

        assertThat(AutoGroupPlanner.plan(edited, workload, PodGroupStateFacts.of(group)))
                .hasSize(1);
        PodGroupSpec spec = updated(group, edited, workload).getSpec();
        assertThat(spec)
                .extracting(PodGroupSpec::queue, PodGroupSpec::priorityClassName)
                .containsExactly("team", "high");
        assertThat(spec.minResources()).containsKey("memory").doesNotContainKey("cpu");
    }

    @ParameterizedTest
    @CsvSource({"1, 4, 1", "3, 4, 3", "4, 4, 4", "5, 8, 4", "2, 2, 4"})
    void inARollingUpdateTheGangIsThePodsThatTheReplicaSetHasSoFar(int replicas, int ofDeployment, int minMember) {
        String annotations =
                "'scheduling.volcano.sh/group-min-member': '4', 'deployment.kubernetes.io/desired-replicas': '"
                        + ofDeployment + "'";

        assertThat(annotated(replicas, annotations).minMember()).isEqualTo(minMember);
    }

    @ParameterizedTest
    @CsvSource({
        "merapi.io/single-node, true",
        "merapi.io/running-estimate, true",
        "volcano.sh/sla-waiting-time, true",
        "volcano.sh/task-topology-affinity, true",
        "volcano.sh/task-topology-anti-affinity, true",
        "volcano.sh/task-topology-task-order, true",
        "merapi.io/hold, false",
        "merapi.io/estimated-start, false"
    })
    void whatIsAskedForTheGangPassesFromThePodOrTheWorkload(String key, boolean passes) {
        String annotations = "annotations: {'" + key + "': 'x'}";
        WorkloadFacts workload = WorkloadFacts.of(read(ObjectMeta.class, "{uid: 'rs1', " + annotations + "}"), 1, true);

        assertThat(List.of(
                        created(pod("{metadata: {" + annotations + "}}"), null),
                        created(pod(OF_REPLICA_SET), workload)))
                .allMatch(group -> group.getMetadata().getAnnotations().containsKey(key) == passes);
    }

    @Test
    void theSchedulersAnnotationsCauseNoUpdate() {
        PodGroup group = created(pod(OF_REPLICA_SET), workload(1, "1", true));
        PodGroupStateFacts before = PodGroupStateFacts.of(group);

        group.getMetadata().getAnnotations().putAll(Map.of(Keys.HOLD, "x", Keys.ESTIMATED_START, "y"));

        assertThat(PodGroupStateFacts.of(group)).isEqualTo(before);
        assertThat(AutoGroupPlanner.plan(pod(OF_REPLICA_SET), workload(1, "1", true), PodGroupStateFacts.of(group)))
                .noneMatch(AutoGroupAction.Update.class::isInstance);
    }

    private static List<AutoGroupAction> refusalAnnotations(
            List<MemberPodFacts> members, WorkloadFacts workload, PodGroupStateFacts group, String refusal) {
        return RefusalAnnotationPlanner.plan(
                members, AutoGroupPlanner.plan(members, workload, group), Optional.ofNullable(refusal));
    }

    @Test
    void aPodIsAnnotatedOnceWithWhyItsGroupIsRefusedUntilTheGroupExists() {
        var ref = new ObjectRef("ns", "p", "p1");
        String annotated = "{metadata: {annotations: {'merapi.io/pod-group-refused': 'no'}}}";

        assertThat(refusalAnnotations(pod(), null, null, null)).isEmpty();
        assertThat(refusalAnnotations(pod(), null, null, "no"))
                .containsExactly(new AutoGroupAction.AnnotateRefusal(ref, "no"));
        assertThat(refusalAnnotations(pod(JOINED), null, null, "no"))
                .containsExactly(new AutoGroupAction.AnnotateRefusal(ref, "no"));
        assertThat(refusalAnnotations(pod(annotated), null, null, "no")).isEmpty();
        assertThat(refusalAnnotations(pod(annotated), null, null, null))
                .as("during a retry")
                .isEmpty();
        assertThat(refusalAnnotations(pod(annotated), null, null, "never"))
                .containsExactly(new AutoGroupAction.AnnotateRefusal(ref, "never"));
        assertThat(refusalAnnotations(pod(annotated, JOINED), null, GROUP, null))
                .containsExactly(new AutoGroupAction.AnnotateRefusal(ref, ""));
    }

    @Test
    void theAnnotationOfARefusedGangGivesItsSize() {
        assertThat(refusalAnnotations(pod(OF_REPLICA_SET), workload(4, "4", true), null, "no"))
                .containsExactly(
                        new AutoGroupAction.AnnotateRefusal(new ObjectRef("ns", "p", "p1"), "minMember 4: no"));
    }

    @Test
    void aNewPodIsAnnotatedWithWhyItsGroupCannotMoveToItsQueue() {
        WorkloadFacts workload = workload(1, "1", true);
        PodGroupStateFacts group = PodGroupStateFacts.of(created(pod(OF_REPLICA_SET), workload));
        List<MemberPodFacts> edited =
                pod(OF_REPLICA_SET, "{metadata: {annotations: {'scheduling.volcano.sh/queue-name': 'team'}}}");

        assertThat(refusalAnnotations(edited, workload, group, "no"))
                .containsExactly(new AutoGroupAction.AnnotateRefusal(new ObjectRef("ns", "p", "p1"), "no"));
    }
}
