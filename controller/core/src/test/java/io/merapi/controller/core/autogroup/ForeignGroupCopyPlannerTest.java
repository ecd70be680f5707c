package io.merapi.controller.core.autogroup;

import static io.merapi.controller.core.TerseJson.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The Volcano PodGroups that are made as copies of coscheduling and kube-batch PodGroups. */
class ForeignGroupCopyPlannerTest {
    private static final MemberPodFacts WAITING = member("labels: {'scheduling.x-k8s.io/pod-group': 'trio'}", "volcano")
            .orElseThrow();

    private static Optional<MemberPodFacts> member(String metadata, String... schedulerNames) {
        return MemberPodFacts.of(
                read(
                        PartialPod.class,
                        "{metadata: {namespace: 'ns', name: 'p', uid: 'p1', %s}, spec: {schedulerName: 'volcano'}}"
                                .formatted(metadata)),
                Set.of(schedulerNames));
    }

    private static ForeignPodGroupFacts foreign(String uid, String spec) {
        return ForeignPodGroupFacts.of(read(
                ForeignPodGroupKinds.CoschedulingPodGroup.class,
                "{metadata: {namespace: 'ns', name: 'trio', uid: '%s'}, spec: {%s}}".formatted(uid, spec)));
    }

    private static PodGroup copyOf(ForeignPodGroupFacts foreign) {
        PodGroup group = ((AutoGroupAction.Create) ForeignGroupCopyPlanner.plan(List.of(WAITING), foreign, null)
                        .getFirst())
                .group();
        group.getMetadata().setUid("g1");
        return group;
    }

    @Test
    void theCopyHasTheSpecOfItsGroupAndIsOwnedByIt() {
        PodGroup group = copyOf(
                foreign("f1", "minMember: 3, queue: 'team', minResources: {cpu: '3'}, scheduleTimeoutSeconds: 10"));
        assertThat(group.getMetadata().getName()).isEqualTo("trio");
        assertThat(group.getSpec())
                .extracting(PodGroupSpec::minMember, PodGroupSpec::queue, PodGroupSpec::minResources)
                .containsExactly(3, "team", Map.of("cpu", new Quantity("3")));
        assertThat(group.getMetadata().getOwnerReferences())
                .extracting(OwnerReference::getUid)
                .containsExactly("f1");
    }

    @Test
    void aGroupWithoutPodsOfOursIsNotCopied() {
        assertThat(ForeignGroupCopyPlanner.plan(List.of(), foreign("f1", "minMember: 3"), null))
                .isEmpty();
    }

    @Test
    void podsJoinOnlyACopyThatIsUpToDate() {
        PodGroupStateFacts copy = PodGroupStateFacts.of(copyOf(foreign("f1", "minMember: 3")));
        assertThat(ForeignGroupCopyPlanner.plan(List.of(WAITING), foreign("f1", "minMember: 3"), copy))
                .containsExactly(new AutoGroupAction.AddPodToGroup(WAITING.ref(), "trio"));
        assertThat(ForeignGroupCopyPlanner.plan(List.of(WAITING), foreign("f1", "minMember: 4"), copy))
                .singleElement()
                .isInstanceOf(AutoGroupAction.Update.class);
        assertThat(ForeignGroupCopyPlanner.plan(List.of(WAITING), foreign("f2", "minMember: 3"), copy))
                .containsExactly(new AutoGroupAction.Delete(copy.ref()));
        assertThat(ForeignGroupCopyPlanner.plan(List.of(WAITING), null, copy)).isEmpty();
    }

    @Test
    void aPodGroupThatSomeoneElseMadeIsUsedAsItIs() {
        PodGroupStateFacts theirs = PodGroupStateFacts.of(
                read(PodGroup.class, "{metadata: {namespace: 'ns', name: 'trio', uid: 'g1'}, spec: {minMember: 2}}"));
        assertThat(ForeignGroupCopyPlanner.plan(List.of(WAITING), foreign("f1", "minMember: 3"), theirs))
                .containsExactly(new AutoGroupAction.AddPodToGroup(WAITING.ref(), "trio"));
    }

    @ParameterizedTest
    @CsvSource({"UNKNOWN,", "NOT_SERVED, podgroup-p1", "SERVED, trio"})
    void aPodGoesAloneOnlyIfTheKindIsKnownToBeAbsent(MemberPodFacts.CoschedulingCrdState known, String group) {
        assertThat(WAITING.group(null, known)).isEqualTo(Optional.ofNullable(group));
    }

    @Test
    void aNamedGroupMayBeKubeBatchsOnlyWhereThatIsAskedFor() {
        String named = "annotations: {'scheduling.k8s.io/group-name': 'trio'}";
        assertThat(member(named, "volcano")).isEmpty();
        assertThat(member(named, "volcano", "kube-batch").map(MemberPodFacts::foreignGroup))
                .contains("trio");
    }
}
