package io.merapi.controller.core.autogroup;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Plans the automatic group of one owner. */
public final class AutoGroupPlanner {
    private static final String PREFIX = "podgroup-";
    private static final Pattern AUTOMATIC = Pattern.compile(PREFIX + "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    private AutoGroupPlanner() {}

    public static String groupName(String ownerUid) {
        return PREFIX + ownerUid;
    }

    /** Users' own groups may begin with the prefix too. */
    public static boolean isAutomatic(String groupName) {
        return AUTOMATIC.matcher(groupName).matches();
    }

    public static List<AutoGroupAction> plan(
            Collection<MemberPodFacts> members,
            @Nullable WorkloadFacts workloadFacts,
            @Nullable PodGroupStateFacts group) {
        if (workloadFacts != null && workloadFacts.scaledToZero()) {
            return group == null || group.terminating() ? List.of() : List.of(new AutoGroupAction.Delete(group.ref()));
        }
        // A pod may be seen before its workload, and a gang's size must not be guessed.
        MemberPodFacts sample = MemberPodFacts.newest(members.stream()
                        .filter(memberPodFacts -> workloadFacts != null || !memberPodFacts.ownedByWorkload()))
                .orElse(null);
        if (group == null) {
            return sample == null
                    ? List.of()
                    : List.of(new AutoGroupAction.Create(
                            new DesiredAutoGroup(workloadFacts).manifest(sample), sample.ref(), sample.queueWarning()));
        }
        var actions = new ArrayList<AutoGroupAction>();
        boolean joinable = true;
        if (workloadFacts != null && !group.terminating()) {
            ObjectNode patch = new DesiredAutoGroup(workloadFacts).patchFor(group, sample);
            if (!patch.isEmpty()) {
                patch.withObjectProperty("metadata").put("uid", group.ref().uid());
                actions.add(new AutoGroupAction.Update(group.ref(), patch));
            }
            // Or the scheduler could place them by the old terms.
            joinable = workloadFacts.minMember() <= group.spec().minMember()
                    && !patch.path("spec").has("queue");
        }
        for (MemberPodFacts memberPodFacts : members) {
            if (joinable && !memberPodFacts.joined()) {
                actions.add(new AutoGroupAction.AddPodToGroup(
                        memberPodFacts.ref(), group.ref().name()));
            }
        }
        return actions;
    }
}
