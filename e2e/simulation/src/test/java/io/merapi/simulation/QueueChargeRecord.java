package io.merapi.simulation;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Remembers for the checkers to which queue each pod was charged at its bind. It takes that from the PodGroup as the binding process knew
 * it, and reads nothing that the scheduler writes on the pod.
 */
final class QueueChargeRecord {
    private final Map<String, String> queues = new HashMap<>();

    /** A deposed leader's bind may still win, so each node that was chosen for a pod has its own entry. */
    void recordCharge(ObjectView pod, String node, String queue) {
        queues.put(pod.uid + node, queue);
    }

    /** {@code nodeOf} is empty for a pod that has no node. A lost pod takes room on its node, and no longer counts in its queue. */
    PodPlacements placements(
            Map<String, ObjectView> nodes,
            Map<String, ObjectView> knownQueues,
            Stream<ObjectView> pods,
            Function<ObjectView, String> nodeOf,
            Predicate<ObjectView> uncharged) {
        return new PodPlacements(
                new TreeMap<>(nodes),
                new TreeMap<>(knownQueues),
                pods.filter(pod -> !pod.finished() && !nodeOf.apply(pod).isEmpty())
                        .map(pod -> new PodPlacements.PlacedPod(
                                pod.json,
                                pod.request(),
                                nodeOf.apply(pod),
                                pod.group(),
                                uncharged.test(pod) ? "" : queues.getOrDefault(pod.uid + nodeOf.apply(pod), "")))
                        .toList());
    }
}
