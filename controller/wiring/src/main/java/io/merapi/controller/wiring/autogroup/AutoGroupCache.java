package io.merapi.controller.wiring.autogroup;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.controller.core.autogroup.AutoGroupAction;
import io.merapi.controller.core.autogroup.AutoGroupPlanner;
import io.merapi.controller.core.autogroup.ForeignGroupCopyPlanner;
import io.merapi.controller.core.autogroup.ForeignPodGroupFacts;
import io.merapi.controller.core.autogroup.MemberPodFacts;
import io.merapi.controller.core.autogroup.RollingUpdates;
import io.merapi.controller.core.autogroup.SucceededPodCounts;
import io.merapi.controller.core.autogroup.WorkloadFacts;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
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

    /** The queues that batch/v1 CronJobs name, by UID. Unlike a Deployment, a CronJob passes on no annotations. */
    final Map<String, String> cronJobQueues = new HashMap<>();

    final RollingUpdates rollingUpdates = new RollingUpdates();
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
    List<AutoGroupAction> plan(PodGroupKey key, Collection<MemberPodFacts> pods) {
        List<MemberPodFacts> members =
                pods.stream().map(this::withQueueOfWorkload).toList();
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
            OptionalInt replicas = rollingUpdates.surgeAbove(workload.ref());
            if (replicas.isPresent()) {
                workload = workload.withAnnotation(Keys.SURGE_ABOVE, Integer.toString(replicas.getAsInt()));
            }
        }
        return AutoGroupPlanner.plan(members, workload, podGroups.get(key));
    }

    private MemberPodFacts withQueueOfWorkload(MemberPodFacts pod) {
        WorkloadFacts workload = pod.ownedByWorkload() && pod.queue().isEmpty()
                ? workloads.get(PodGroupKey.forOwner(pod.ref().namespace(), pod.ownerUid()))
                : null;
        return workload == null
                ? pod
                : pod.withDefaultQueue(
                        WireValues.textOr(workload.queue(), cronJobQueues.getOrDefault(workload.ownerUid(), "")));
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
