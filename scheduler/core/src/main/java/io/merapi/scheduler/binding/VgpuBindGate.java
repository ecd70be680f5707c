package io.merapi.scheduler.binding;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.GoDurations;
import io.merapi.api.WireValues;
import io.merapi.api.vgpu.VgpuLedger;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PendingVgpuAllocations;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.pod.PendingVgpuAllocation;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.EventHandler;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lets one vGPU pod at a time be bound to a node. The device plugin is not told which pod the kubelet is admitting, so
 * two pods that both wait for their cards could get each other's. The pods that wait here keep their assignments.
 *
 * <p>A pod that stays in the way is withdrawn, by emptying the annotation that the plugin reads. If its kubelet has yet
 * to admit it, it is also failed in the same write, or it could still come and take the next pod's cards.
 */
final class VgpuBindGate {
    /** How long a kubelet and its device plugin get for one pod. They usually need about a second. */
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    /** A gang gives up its place on a node that stays blocked for this long, as it does if a withdrawal is refused. */
    private static final Duration MAX_BLOCKED = TIMEOUT.multipliedBy(2);

    private static final Duration REPORT_DELAY = Duration.ofSeconds(2);
    private static final Duration WITHDRAWAL_RETRY = Duration.ofSeconds(5);

    /** The gangs that wait for one node, and when each version of a pod in their way was last withdrawn. */
    private static final class BlockedNode {
        final Set<Gang> gangs = new LinkedHashSet<>();
        final Map<PendingVgpuAllocation, Instant> withdrawnAt = new HashMap<>();
    }

    private final ClusterCache cache;
    private final Map<NodeInfo, BlockedNode> blocked = new LinkedHashMap<>();

    VgpuBindGate(ClusterCache cache) {
        this.cache = cache;
    }

    EventHandler eventHandler() {
        return new EventHandler(
                Set.of(ClusterEvent.VGPU_ALLOCATION_CHANGED, ClusterEvent.POD_CHANGED), this::wakeGangs);
    }

    /** Wakes the gangs whose node is free, or has only pods in the way that can be withdrawn at once. */
    private void wakeGangs() {
        blocked.entrySet().removeIf(node -> {
            Collection<PendingVgpuAllocations.Entry> pending = pendingOn(node.getKey());
            if (hasBindInFlight(node.getKey()) || !pending.stream().allMatch(VgpuBindGate::isStale)) {
                return false;
            }
            boolean free = pending.isEmpty();
            for (Gang gang : node.getValue().gangs) {
                if (free) {
                    BindingState.of(gang).vgpuBlockedSince = null;
                }
                cache.gangs().markDirty(gang);
            }
            return free
                    || node.getValue().gangs.stream()
                            .allMatch(gang -> gang.hold().isEmpty());
        });
    }

    /** Binds the pods that need no vGPU, and those whose turn it is. Returns why the others wait, if that is due. */
    @Nullable
    WaitReason bindInTurn(Gang gang, List<PodInfo> ready, Consumer<PodInfo> bind, CurrentCycle cycle) {
        Map<NodeInfo, PodInfo> waiting = new LinkedHashMap<>(0);
        for (PodInfo pod : ready) {
            Assignment assignment = requireNonNull(pod.assignment());
            if (!assignment.hasVgpus() || (!waiting.containsKey(assignment.node()) && isTurnOf(pod))) {
                bind.accept(pod);
            } else {
                waiting.putIfAbsent(assignment.node(), pod);
            }
        }
        return waiting.isEmpty() ? null : await(gang, waiting, cycle);
    }

    /** A pod's own annotations are not in its way, since its Binding overwrites them. */
    private boolean isTurnOf(PodInfo pod) {
        NodeInfo node = requireNonNull(pod.assignment()).node();
        return !hasBindInFlight(node)
                && pendingOn(node).stream()
                        .allMatch(other -> other.allocation().pod().equals(pod.ref()));
    }

    private @Nullable WaitReason await(Gang gang, Map<NodeInfo, PodInfo> waiting, CurrentCycle cycle) {
        BindingState state = BindingState.of(gang);
        state.awaitsDevicePlugin = true;
        Instant since = requireNonNullElse(state.vgpuWaitSince, cycle.now());
        Instant blockedSince = requireNonNullElse(state.vgpuBlockedSince, cycle.now());
        if (cycle.isDue(blockedSince.plus(MAX_BLOCKED), gang)) {
            waiting.forEach((node, pod) -> cache.writeFailures()
                    .backOff(pod, "another pod's vGPU annotations keep node " + node.name() + " blocked", cycle.now()));
            state.awaitsDevicePlugin = false;
            return null;
        }
        state.vgpuWaitSince = since;
        state.vgpuBlockedSince = blockedSince;
        for (NodeInfo node : waiting.keySet()) {
            BlockedNode waiters = blocked.computeIfAbsent(node, _ -> new BlockedNode());
            waiters.gangs.add(gang);
            pendingOn(node).forEach(other -> withdrawIfDue(other, waiters, gang, cycle));
        }
        return !cycle.isDue(since.plus(REPORT_DELAY), gang)
                ? null
                : new WaitReason(
                        WaitReason.Code.WAITING_FOR_DEVICE_PLUGIN,
                        "it has its cards, and is waiting for the vGPU device plugin of "
                                + (waiting.size() == 1
                                        ? "node "
                                                + WireValues.quote(waiting.keySet()
                                                        .iterator()
                                                        .next()
                                                        .name())
                                        : "each of its nodes")
                                + ", which serves one pod at a time");
    }

    private static void withdrawIfDue(
            PendingVgpuAllocations.Entry other, BlockedNode node, Gang gang, CurrentCycle cycle) {
        PendingVgpuAllocation allocation = other.allocation();
        Instant last = node.withdrawnAt.get(allocation);
        Instant due = last != null
                ? last.plus(WITHDRAWAL_RETRY)
                : isStale(other) ? cycle.now() : other.since().plus(TIMEOUT);
        if (!cycle.isDue(due, gang)) {
            return;
        }
        node.withdrawnAt.keySet().removeIf(earlier -> earlier.pod().equals(allocation.pod()));
        node.withdrawnAt.put(allocation, cycle.now());
        cycle.add(new Effect.WithdrawVgpus(
                allocation.pod(),
                gang.key(),
                allocation.resourceVersion(),
                allocation.state() == PendingVgpuAllocation.State.AWAITS_KUBELET
                        ? "node " + allocation.node() + " did not give the pod its vGPU cards within "
                                + GoDurations.format(TIMEOUT) + ", and other pods were waiting for theirs"
                        : null));
        var _ = cycle.isDue(cycle.now().plus(WITHDRAWAL_RETRY), gang);
    }

    /** Call it after each reconciliation, which may not have come as far as {@link #bindInTurn}. */
    static void forgetUnlessWaiting(Gang gang) {
        BindingState state = BindingState.of(gang);
        if (!state.awaitsDevicePlugin) {
            state.vgpuWaitSince = null;
            state.vgpuBlockedSince = null;
        }
    }

    /** What the pod's Binding must carry for the device plugin. Null if the pod has no vGPU. */
    Effect.@Nullable VgpuBinding bindingOf(PodInfo pod, Instant now) {
        Assignment assignment = requireNonNull(pod.assignment());
        if (!assignment.hasVgpus()) {
            return null;
        }
        PodFacts facts = pod.facts();
        VgpuLedger ledger = VgpuLedger.of(
                facts.vgpu()
                        .spec()
                        .ofEachContainer(
                                facts.requirements().requests(), cache.config().vgpuResources()),
                assignment.vgpus().containers().getFirst());
        return new Effect.VgpuBinding(ledger, now, cache.config().vgpu().locksNodes());
    }

    private Collection<PendingVgpuAllocations.Entry> pendingOn(NodeInfo node) {
        return cache.pods().pendingVgpus().on(node.name());
    }

    private static boolean isStale(PendingVgpuAllocations.Entry entry) {
        return entry.allocation().state() == PendingVgpuAllocation.State.STALE;
    }

    private static boolean hasBindInFlight(NodeInfo node) {
        for (Assignment assignment : node.assignments()) {
            PodInfo pod = assignment.pod();
            if (pod != null && pod.stage() == PodStage.ASSUMED && assignment.hasVgpus()) {
                return true;
            }
        }
        return false;
    }
}
