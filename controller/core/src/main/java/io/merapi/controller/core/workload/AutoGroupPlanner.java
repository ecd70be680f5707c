package io.merapi.controller.core.workload;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.controller.core.GroupFact;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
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
        // A pod may be seen before its workload, and a gang's size must not be guessed.
        Member sample = members.stream()
                .filter(member -> workload != null || !member.ofWorkload())
                .max(Comparator.comparing(Member::created)
                        .thenComparing(member -> member.ref().name()))
                .orElse(null);
        if (group == null) {
            return sample == null
                    ? List.of()
                    : List.of(new AutoGroupAction.Create(new AutoGroup(workload).manifest(sample), sample.ref()));
        }
        var actions = new ArrayList<AutoGroupAction>();
        boolean joinable = true;
        if (workload != null && !group.terminating()) {
            ObjectNode patch = new AutoGroup(workload).patchFor(group, sample);
            if (!patch.isEmpty()) {
                patch.withObjectProperty("metadata").put("uid", group.ref().uid());
                actions.add(new AutoGroupAction.Update(group.ref(), patch));
            }
            // Or the scheduler could place them by the old terms.
            joinable = workload.minMember() <= group.spec().minMember()
                    && !patch.path("spec").has("queue");
        }
        for (Member member : members) {
            if (joinable && !member.joined()) {
                actions.add(new AutoGroupAction.Join(member.ref(), group.ref().name()));
            }
        }
        return actions;
    }
}
