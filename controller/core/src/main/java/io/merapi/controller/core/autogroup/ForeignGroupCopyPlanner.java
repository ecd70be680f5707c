package io.merapi.controller.core.autogroup;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.WireValues;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Plans a Volcano PodGroup with the same name and size as a PodGroup of coscheduling or kube-batch. The copy is made
 * only for pods that use our scheduler. If someone else has created a Volcano PodGroup of that name, it is used
 * unchanged.
 */
public final class ForeignGroupCopyPlanner {
    private ForeignGroupCopyPlanner() {}

    public static List<AutoGroupAction> plan(
            Collection<MemberPodFacts> members,
            @Nullable ForeignPodGroupFacts foreign,
            @Nullable PodGroupStateFacts group) {
        if (group == null && foreign != null) {
            return MemberPodFacts.newest(members.stream())
                    .<AutoGroupAction>map(
                            sample -> new AutoGroupAction.Create(manifest(foreign, sample), sample.ref(), null))
                    .stream()
                    .toList();
        }
        String copiedUid = group == null ? null : group.metadata().annotations().get(Keys.MIRRORS);
        if (group != null && copiedUid != null) {
            if (foreign == null || group.terminating()) {
                return List.of();
            }
            if (!copiedUid.equals(foreign.ref().uid())) {
                return List.of(new AutoGroupAction.Delete(group.ref()));
            }
            ObjectNode patch =
                    MergePatch.between(Map.of("spec", group.spec()), Map.of("spec", specFrom(foreign, group.spec())));
            if (!patch.isEmpty()) {
                patch.withObjectProperty("metadata").put("uid", group.ref().uid());
                // No pod is added until the update is stored. Otherwise the scheduler could place it by the old spec.
                return List.of(new AutoGroupAction.Update(group.ref(), patch));
            }
        }
        // Pods are added even if the PodGroup does not exist, so that the scheduler reports its name as missing.
        return members.stream()
                .filter(member -> !member.joined())
                .<AutoGroupAction>map(member -> new AutoGroupAction.AddPodToGroup(member.ref(), member.foreignGroup()))
                .toList();
    }

    private static PodGroup manifest(ForeignPodGroupFacts foreign, MemberPodFacts sample) {
        var annotations = new TreeMap<>(foreign.annotations());
        annotations.putAll(sample.metadata().annotations());
        annotations.put(Keys.MIRRORS, foreign.ref().uid());
        DesiredAutoGroup.keepExplicitDefaultQueue(WireValues.textOr(foreign.queue(), sample.queue()), annotations);
        var group = new PodGroup();
        group.getMetadata().setName(foreign.ref().name());
        group.getMetadata().setNamespace(foreign.ref().namespace());
        group.getMetadata().setLabels(sample.metadata().labels());
        group.getMetadata().setAnnotations(annotations);
        group.getMetadata()
                .setOwnerReferences(List.of(new OwnerReference(
                        foreign.apiVersion(),
                        null,
                        true,
                        "PodGroup",
                        foreign.ref().name(),
                        foreign.ref().uid())));
        group.setSpec(specFrom(
                foreign,
                new PodGroupSpec(
                        0,
                        Map.of(),
                        Map.of(),
                        WireValues.textOr(sample.queue(), Keys.DEFAULT_QUEUE),
                        sample.priorityClassName(),
                        sample.topology(),
                        List.of(),
                        Map.of())));
        return group;
    }

    /**
     * If the original has no minResources, the copy has none either. One sample pod cannot tell it, as the pods may
     * differ in size.
     */
    private static PodGroupSpec specFrom(ForeignPodGroupFacts foreign, PodGroupSpec own) {
        return new PodGroupSpec(
                foreign.minMember(),
                own.minTaskMember(),
                foreign.minResources(),
                WireValues.textOr(foreign.queue(), own.queueOrDefault()),
                WireValues.textOr(foreign.priorityClassName(), "").isEmpty()
                        ? own.priorityClassName()
                        : foreign.priorityClassName(),
                own.networkTopology(),
                own.subGroupPolicy(),
                own.otherFields());
    }
}
