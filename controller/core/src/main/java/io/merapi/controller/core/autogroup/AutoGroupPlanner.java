package io.merapi.controller.core.autogroup;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.pod.AutoGroups;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Plans the automatic PodGroup of one owner, such as a ReplicaSet or a bare pod, and adds the owner's pods to it. */
public final class AutoGroupPlanner {

    private static final Pattern AUTOMATIC =
            Pattern.compile(AutoGroups.PREFIX + "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    private AutoGroupPlanner() {}

    public static String groupName(String ownerUid) {
        return AutoGroups.name(ownerUid);
    }

    /** Requires a UID after the prefix, because a user's own PodGroup may have a name such as podgroup-training. */
    public static boolean isAutomatic(String groupName) {
        return AUTOMATIC.matcher(groupName).matches();
    }

    public static List<AutoGroupAction> plan(
            Collection<MemberPodFacts> members, @Nullable WorkloadFacts workload, @Nullable PodGroupStateFacts group) {
        if (workload != null && workload.scaledToZero()) {
            return group == null || group.terminating() ? List.of() : List.of(new AutoGroupAction.Delete(group.ref()));
        }
        // A pod's watch event may arrive before its workload's. Such a pod waits, because only the workload gives the
        // minMember.
        MemberPodFacts sample = MemberPodFacts.newest(
                        members.stream().filter(member -> workload != null || !member.ownedByWorkload()))
                .orElse(null);
        if (group == null) {
            return sample == null
                    ? List.of()
                    : List.of(new AutoGroupAction.Create(
                            new DesiredAutoGroup(workload).manifest(sample), sample.ref(), sample.queueWarning()));
        }
        var actions = new ArrayList<AutoGroupAction>();
        boolean joinable = true;
        if (workload != null && !group.terminating()) {
            ObjectNode patch = new DesiredAutoGroup(workload).patchFor(group, sample);
            if (!patch.isEmpty()) {
                patch.withObjectProperty("metadata").put("uid", group.ref().uid());
                actions.add(new AutoGroupAction.Update(group.ref(), patch));
            }
            // Pods are added only once a higher minMember or a new queue is stored. Otherwise the scheduler could use
            // the old values.
            joinable = workload.minMember() <= group.spec().minMember()
                    && !patch.path("spec").has("queue");
        }
        for (MemberPodFacts member : members) {
            if (joinable && !member.joined()) {
                actions.add(new AutoGroupAction.AddPodToGroup(
                        member.ref(), group.ref().name()));
            }
        }
        return actions;
    }
}
