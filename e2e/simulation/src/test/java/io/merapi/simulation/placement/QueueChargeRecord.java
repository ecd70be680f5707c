package io.merapi.simulation.placement;

import io.merapi.simulation.objects.ObjectView;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Records to which queue each pod was charged when it was bound. It takes the queue from the PodGroup as the binding
 * replica saw it, and trusts nothing that the scheduler writes on the pod.
 */
public final class QueueChargeRecord {
    /** The user and the group that a pod was bound for. */
    record Owner(String user, String group) {}

    private final Map<String, String> queues = new HashMap<>();
    private final Map<String, Owner> owners = new HashMap<>();

    /** The bind of a former leader may still take effect, so each node that was chosen for a pod has its own entry. */
    public void recordCharge(ObjectView pod, String node, String queue) {
        queues.put(pod.uid() + node, queue);
    }

    public void recordOwner(ObjectView pod, String node, ObjectView group) {
        owners.put(pod.uid() + node, new Owner(UserLimitRules.userOf(group), group.name()));
    }

    /** Empty for a pod that came with its node. */
    Optional<Owner> ownerOf(PodPlacements.PlacedPod pod) {
        return Optional.ofNullable(owners.get(pod.uid() + pod.node()));
    }

    /**
     * The placements of these pods. {@code nodeOf} gives the empty string for an unbound pod. An {@code uncharged} pod,
     * such as a lost one, occupies its node but does not count in its queue.
     */
    public PodPlacements placements(
            Map<String, ObjectView> nodes,
            Map<String, ObjectView> knownQueues,
            Stream<ObjectView> pods,
            Function<ObjectView, String> nodeOf,
            Predicate<ObjectView> uncharged) {
        return new PodPlacements(
                new TreeMap<>(nodes),
                new TreeMap<>(knownQueues),
                pods.filter(pod -> !pod.isFinished() && !nodeOf.apply(pod).isEmpty())
                        .map(pod -> new PodPlacements.PlacedPod(
                                pod.json(),
                                pod.request(),
                                nodeOf.apply(pod),
                                pod.group(),
                                uncharged.test(pod) ? "" : queues.getOrDefault(pod.uid() + nodeOf.apply(pod), "")))
                        .toList());
    }
}
