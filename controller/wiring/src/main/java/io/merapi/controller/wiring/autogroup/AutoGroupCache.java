package io.merapi.controller.wiring.autogroup;

import io.merapi.controller.core.autogroup.AutoGroupAction;
import io.merapi.controller.core.autogroup.AutoGroupPlanner;
import io.merapi.controller.core.autogroup.ForeignGroupCopyPlanner;
import io.merapi.controller.core.autogroup.ForeignPodGroupFacts;
import io.merapi.controller.core.autogroup.MemberPodFacts;
import io.merapi.controller.core.autogroup.SucceededPodCounts;
import io.merapi.controller.core.autogroup.WorkloadFacts;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The workloads and PodGroups that automatic PodGroups are planned from. {@link AutoGroupController}'s lock guards it.
 */
final class AutoGroupCache {
    /** By the key of each workload's automatic PodGroup. */
    final Map<PodGroupKey, WorkloadFacts> workloads = new HashMap<>();

    final Map<PodGroupKey, ForeignPodGroupFacts> foreignGroups = new HashMap<>();

    /** Volcano PodGroups that no Volcano Job owns. */
    final Map<PodGroupKey, PodGroupStateFacts> podGroups = new HashMap<>();

    final SucceededPodCounts succeededPods;

    private boolean coschedulingServed;
    private long coschedulingCheckedNanos;

    AutoGroupCache(Set<String> schedulerNames, long nowNanos) {
        this.succeededPods = new SucceededPodCounts(schedulerNames);
        this.coschedulingCheckedNanos = nowNanos;
    }

    void setCoschedulingServed(boolean served, long checkedNanos) {
        coschedulingServed = served;
        coschedulingCheckedNanos = checkedNanos;
    }

    /** The PodGroup that the pod belongs in, or null if that is not known yet. */
    @Nullable
    PodGroupKey groupOf(MemberPodFacts pod, long firstSeenNanos) {
        String namespace = pod.ref().namespace();
        return pod.group(
                        workloads.get(PodGroupKey.forOwner(namespace, pod.ownerUid())), coschedulingCrd(firstSeenNanos))
                .map(name -> new PodGroupKey(namespace, name))
                .orElse(null);
    }

    /**
     * The CRD may have been installed just before the pod was created, so only a check made after that proves it
     * absent.
     */
    private MemberPodFacts.CoschedulingCrdState coschedulingCrd(long podSeenNanos) {
        if (coschedulingServed) {
            return MemberPodFacts.CoschedulingCrdState.SERVED;
        }
        return coschedulingCheckedNanos - podSeenNanos > 0
                ? MemberPodFacts.CoschedulingCrdState.NOT_SERVED
                : MemberPodFacts.CoschedulingCrdState.UNKNOWN;
    }

    /** Runs the planner for an automatic PodGroup, or that for the copy of another scheduler's PodGroup. */
    List<AutoGroupAction> plan(PodGroupKey key, Collection<MemberPodFacts> members) {
        if (!AutoGroupPlanner.isAutomatic(key.name())) {
            return ForeignGroupCopyPlanner.plan(members, foreignGroups.get(key), podGroups.get(key));
        }
        if (isSizeSourceMissing(key)) {
            return List.of();
        }
        WorkloadFacts workload = workloads.get(key);
        if (workload != null) {
            ForeignPodGroupFacts sizeSource = foreignGroups.get(sizeSourceOf(key));
            workload = (sizeSource == null ? workload : workload.sizedAs(sizeSource))
                    .withSucceededPods(succeededPods.of(workload.ref().uid()));
        }
        return AutoGroupPlanner.plan(members, workload, podGroups.get(key));
    }

    /** The coscheduling PodGroup from which this automatic one takes its minMember, if there is one. */
    @Nullable
    PodGroupKey sizeSourceOf(PodGroupKey key) {
        WorkloadFacts workload = workloads.get(key);
        return workload == null || workload.sizedBy().isEmpty()
                ? null
                : new PodGroupKey(key.namespace(), workload.sizedBy());
    }

    boolean isSizeSourceMissing(PodGroupKey key) {
        PodGroupKey source = sizeSourceOf(key);
        return coschedulingServed && source != null && !foreignGroups.containsKey(source);
    }
}
