package io.merapi.controller.core.workload;

import io.merapi.api.Keys;
import io.merapi.api.Wire;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.PodGroupStatus;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.Usage;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Plans the automatic group of one owner. */
public final class AutoGroupPlanner {
    private static final String PREFIX = "podgroup-";

    private AutoGroupPlanner() {}

    public static String groupName(String ownerUid) {
        return PREFIX + ownerUid;
    }

    /** The owner that a group of this name would be the automatic group of. */
    public static Optional<String> ownerUid(String groupName) {
        return groupName.startsWith(PREFIX) ? Optional.of(groupName.substring(PREFIX.length())) : Optional.empty();
    }

    public static List<AutoGroupAction> plan(
            Collection<Member> members, @Nullable Workload workload, @Nullable GroupFact group) {
        if (workload != null && workload.scaledToZero()) {
            return group == null || group.terminating() ? List.of() : List.of(new AutoGroupAction.Delete(group.ref()));
        }
        if (group == null) {
            // A pod may be seen before its workload, and a gang's size must not be guessed.
            return members.stream()
                    .filter(member -> workload != null || !member.ofWorkload())
                    .min(Comparator.comparing(member -> member.ref().name()))
                    .<AutoGroupAction>map(
                            sample -> new AutoGroupAction.Create(manifest(sample, workload), sample.ref()))
                    .stream()
                    .toList();
        }
        return members.stream()
                .filter(member -> !member.joined())
                .<AutoGroupAction>map(member ->
                        new AutoGroupAction.Join(member.ref(), group.ref().name()))
                .toList();
    }

    private static PodGroup manifest(Member sample, @Nullable Workload workload) {
        int minMember = workload == null ? 1 : workload.minMember();
        var annotations = new TreeMap<>(workload == null ? Map.<String, String>of() : workload.annotations());
        annotations.putAll(sample.hints().annotations());
        if (sample.queue().equals(Keys.DEFAULT_QUEUE)) {
            // Without this, admission takes "default" for no choice and puts the namespace's queue in its place.
            annotations.put(Keys.QUEUE_CHOICE, Keys.DEFAULT_QUEUE);
        }
        var group = new PodGroup();
        group.getMetadata().setName(groupName(sample.ownerUid()));
        group.getMetadata().setNamespace(sample.ref().namespace());
        group.getMetadata().setLabels(sample.hints().labels());
        group.getMetadata().setAnnotations(annotations);
        group.getMetadata().setOwnerReferences(sample.owners());
        group.setSpec(new PodGroupSpec(
                minMember,
                Map.of(),
                Usage.NONE.plus(sample.usage(), minMember).asMinResources(),
                Wire.text(sample.queue(), Keys.DEFAULT_QUEUE),
                sample.priorityClassName(),
                sample.topology(),
                List.of(),
                Map.of()));
        group.setStatus(new PodGroupStatus(PodGroupPhase.PENDING.wire(), 0, 0, 0, List.of(), Map.of()));
        return group;
    }
}
