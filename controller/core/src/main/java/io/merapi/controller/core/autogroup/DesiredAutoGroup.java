package io.merapi.controller.core.autogroup;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.WireValues;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.PodGroupStatus;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.PodResourceTotals;
import io.merapi.controller.core.facts.PropagatedMetadata;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The automatic PodGroup that an owner's pods should have. It is derived from one sample pod, and from the owner if
 * that is a known workload.
 */
record DesiredAutoGroup(@Nullable WorkloadFacts workload) {
    /**
     * Lists the annotations that were copied from the workload, so that they can be removed when the workload drops
     * them. Existing PodGroups depend on its spelling.
     */
    private static final String INHERITED = "merapi.io/inherited";

    PodGroup manifest(MemberPodFacts sample) {
        var group = new PodGroup();
        group.getMetadata().setName(AutoGroupPlanner.groupName(sample.ownerUid()));
        group.getMetadata().setNamespace(sample.ref().namespace());
        group.getMetadata().setLabels(sample.metadata().labels());
        group.getMetadata().setAnnotations(annotations(sample.metadata(), sample));
        group.getMetadata().setOwnerReferences(sample.owners());
        int minMember = workload == null ? sample.minMember() : workload.minMember();
        group.setSpec(new PodGroupSpec(
                minMember,
                Map.of(),
                PodResourceTotals.NONE.plus(sample.resources(), minMember).asMinResources(),
                WireValues.textOr(sample.queue(), Keys.DEFAULT_QUEUE),
                sample.priorityClassName(),
                sample.topology(),
                List.of(),
                Map.of()));
        group.setStatus(new PodGroupStatus(PodGroupPhase.PENDING.wire(), 0, 0, 0, List.of(), Map.of()));
        return group;
    }

    /**
     * The patch is empty if the PodGroup is up to date. Without a sample pod, the fields that came from pods are left
     * as they are.
     */
    ObjectNode patchFor(PodGroupStateFacts group, @Nullable MemberPodFacts sample) {
        Map<String, String> stored = group.metadata().annotations();
        List<String> inherited = List.of(stored.getOrDefault(INHERITED, "").split(",", -1));
        var own = new TreeMap<>(stored);
        inherited.forEach(own::remove);
        own.remove(INHERITED);
        PropagatedMetadata before = PropagatedMetadata.forGroup(group.metadata().labels(), own);
        PropagatedMetadata fromPods = sample == null ? before : sample.metadata();
        own.keySet().removeAll(before.annotations().keySet());
        own.putAll(annotations(fromPods, sample));
        return MergePatch.between(
                Map.of("metadata", Map.of("labels", before.labels(), "annotations", stored), "spec", group.spec()),
                Map.of(
                        "metadata",
                        Map.of("labels", fromPods.labels(), "annotations", own),
                        "spec",
                        spec(group.spec(), sample)));
    }

    private PodGroupSpec spec(PodGroupSpec stored, @Nullable MemberPodFacts sample) {
        return new PodGroupSpec(
                minMember(),
                stored.minTaskMember(),
                sample == null
                        ? resized(stored)
                        : PodResourceTotals.NONE
                                .plus(sample.resources(), minMember())
                                .asMinResources(),
                sample == null || sample.queue().isEmpty() ? stored.queue() : sample.queue(),
                sample == null ? stored.priorityClassName() : sample.priorityClassName(),
                sample == null ? stored.networkTopology() : sample.topology(),
                stored.subGroupPolicy(),
                stored.otherFields());
    }

    private Map<String, Quantity> resized(PodGroupSpec stored) {
        if (stored.minMember() == minMember() || stored.minMember() <= 0) {
            return stored.minResources();
        }
        try {
            return PodResourceTotals.NONE
                    .plus(PodResourceTotals.perPod(stored.minResources(), stored.minMember()), minMember())
                    .asMinResources();
        } catch (IllegalArgumentException e) {
            return stored.minResources();
        }
    }

    private int minMember() {
        return workload == null ? 1 : workload.minMember();
    }

    private Map<String, String> annotations(PropagatedMetadata ofPods, @Nullable MemberPodFacts sample) {
        var annotations = new TreeMap<>(workload == null ? Map.<String, String>of() : workload.annotations());
        annotations.keySet().removeAll(ofPods.annotations().keySet());
        if (!annotations.isEmpty()) {
            annotations.put(INHERITED, String.join(",", annotations.keySet()));
        }
        annotations.putAll(ofPods.annotations());
        keepExplicitDefaultQueue(sample == null ? "" : sample.queue(), annotations);
        return annotations;
    }

    /**
     * Marks the queue "default" as chosen on purpose. The webhook would otherwise replace it with the namespace's
     * default queue.
     */
    static void keepExplicitDefaultQueue(String queue, Map<String, String> annotations) {
        if (queue.equals(Keys.DEFAULT_QUEUE)) {
            annotations.put(Keys.QUEUE_CHOICE, Keys.DEFAULT_QUEUE);
        }
    }
}
