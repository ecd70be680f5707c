package io.merapi.controller.wiring.autogroup;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.controller.core.autogroup.AutoGroupAction;
import io.merapi.controller.core.autogroup.MemberPodFacts;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.Debouncer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which PodGroup each pod belongs in, for as long as the pod needs the controller, and schedules the
 * reconciliation of a group whose members change. {@link AutoGroupController}'s lock guards it.
 */
final class AutoGroupMembership {
    /** The members of one PodGroup by UID, and the pending writes to the group and to them. */
    record GroupState(Map<String, MemberPodFacts> members, Expectations<AutoGroupAction> expectations) {}

    /** {@code group} is null until it is known. */
    private record TrackedPod(
            MemberPodFacts facts,
            long firstSeenNanos,
            @Nullable PodGroupKey group) {}

    final Map<PodGroupKey, GroupState> groups = new HashMap<>();

    private final Map<String, TrackedPod> podsByUid = new HashMap<>();
    private final Set<String> unassignedUids = new HashSet<>();
    private final AutoGroupCache cache;
    private final Debouncer<PodGroupKey> debouncer;
    private final AutoGroupWarnings warnings;
    private final ControllerClock tasks;

    AutoGroupMembership(
            AutoGroupCache cache, Debouncer<PodGroupKey> debouncer, AutoGroupWarnings warnings, ControllerClock tasks) {
        this.cache = cache;
        this.debouncer = debouncer;
        this.warnings = warnings;
        this.tasks = tasks;
    }

    /** Creates the state if there is none. */
    GroupState stateOf(PodGroupKey key) {
        return groups.computeIfAbsent(key, _ -> new GroupState(new HashMap<>(), new Expectations<>()));
    }

    void put(MemberPodFacts pod) {
        ObjectRef ref = pod.ref();
        TrackedPod before = podsByUid.get(ref.uid());
        long firstSeenNanos = before == null ? tasks.nanoTime() : before.firstSeenNanos();
        PodGroupKey key = cache.groupOf(pod, firstSeenNanos);
        if (before != null && !Objects.equals(key, before.group())) {
            remove(ref);
        }
        podsByUid.put(ref.uid(), new TrackedPod(pod, firstSeenNanos, key));
        if (key == null) {
            unassignedUids.add(ref.uid());
            return;
        }
        GroupState group = stateOf(key);
        if (pod.joined()) {
            group.expectations().clear(ref.uid());
        }
        if (group.members().isEmpty() && cache.isSizeSourceMissing(key)) {
            warnings.onPod(
                    ref, "its coscheduling PodGroup " + WireValues.quote(pod.foreignGroup()) + " does not exist");
        }
        if (before != null && !before.facts().refusal().equals(pod.refusal())) {
            group.expectations().clear(AutoGroupAction.AnnotateRefusal.keyOf(ref));
        }
        if (!pod.equals(group.members().put(ref.uid(), pod))) {
            debouncer.schedule(key, group.members().size());
        }
    }

    void remove(ObjectRef pod) {
        TrackedPod last = podsByUid.remove(pod.uid());
        unassignedUids.remove(pod.uid());
        PodGroupKey key = last == null ? null : last.group();
        if (key != null) {
            GroupState group = stateOf(key);
            group.members().remove(pod.uid());
            group.expectations().clear(pod.uid());
            group.expectations().clear(AutoGroupAction.AnnotateRefusal.keyOf(pod));
            debouncer.schedule(key, group.members().size());
        }
    }

    /** For when a workload has appeared, or it has become known whether the coscheduling CRD exists. */
    void retryUnassigned() {
        List.copyOf(unassignedUids)
                .forEach(uid -> put(requireNonNull(podsByUid.get(uid)).facts()));
    }
}
