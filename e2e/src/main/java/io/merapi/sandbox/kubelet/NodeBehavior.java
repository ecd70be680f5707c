package io.merapi.sandbox.kubelet;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.WireValues;
import io.merapi.api.nodefailure.LostPods;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.Quantities;
import java.util.Map;
import java.util.Optional;

/**
 * How a simulated node's kubelet behaves, as set by the node's annotations.
 *
 * @param dead whether the kubelet has stopped: the annotation says so, or the node's Ready condition is still Unknown
 * @param rejectReason empty if the kubelet admits every pod
 * @param rejectMessage empty for the message that a real kubelet gives with that reason
 */
public record NodeBehavior(boolean dead, String rejectReason, String rejectMessage, Map<String, Long> allocatable) {
    /** With "true", the kubelet stops answering. It comes back when the annotation is removed. */
    public static final String DEAD = "sandbox.merapi.io/dead";
    /** The reason with which the kubelet rejects pods that have not started. */
    public static final String REJECT_PODS = "sandbox.merapi.io/reject-pods";

    public static final String REJECT_MESSAGE = "sandbox.merapi.io/reject-message";

    static final NodeBehavior HEALTHY = new NodeBehavior(false, "", "", Map.of());
    private static final String OUT_OF = "OutOf";
    private static final String ADMISSION_ERROR = "UnexpectedAdmissionError";

    static NodeBehavior of(Node node) {
        Map<String, String> annotations =
                WireValues.mapOrEmpty(node.getMetadata().getAnnotations());
        boolean dead = hasDeadAnnotation(node) || LostPods.isUnreachable(node);
        String reason = annotations.getOrDefault(REJECT_PODS, "");
        return !dead && reason.isEmpty()
                ? HEALTHY
                : new NodeBehavior(
                        dead,
                        reason,
                        annotations.getOrDefault(REJECT_MESSAGE, ""),
                        Quantities.amounts(node.getStatus().getAllocatable()));
    }

    static boolean hasDeadAnnotation(Node node) {
        return "true"
                .equals(WireValues.mapOrEmpty(node.getMetadata().getAnnotations())
                        .get(DEAD));
    }

    /**
     * Returns the pod's status.message if the kubelet rejects it. As on a real node, OutOfcpu and its like affect only
     * the pods that request that resource.
     */
    Optional<String> rejectionMessage(Pod pod) {
        if (rejectReason.isEmpty()) {
            return Optional.empty();
        }
        Map<String, Long> requests = PodResources.requests(pod.getSpec());
        Optional<String> defaultMessage;
        if (rejectReason.startsWith(OUT_OF)) {
            defaultMessage = insufficientResourceMessage(rejectReason.substring(OUT_OF.length()), requests);
        } else if (rejectReason.equals(ADMISSION_ERROR)) {
            defaultMessage = deviceAllocationMessage(requests);
        } else {
            defaultMessage = Optional.of("the node has the annotation " + REJECT_PODS);
        }
        return defaultMessage.map(message -> "Pod was rejected: " + WireValues.textOr(rejectMessage, message));
    }

    private Optional<String> insufficientResourceMessage(String resource, Map<String, Long> requests) {
        long requested = resource.equals(Quantities.PODS) ? 1 : requests.getOrDefault(resource, 0L);
        long capacity = inKubeletUnits(resource, allocatable.getOrDefault(resource, 0L));
        return requested == 0
                ? Optional.empty()
                : Optional.of("Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d"
                        .formatted(resource, inKubeletUnits(resource, requested), capacity, capacity));
    }

    /** Applies to pods that request a device: an extended resource, whose name has a domain prefix. */
    private static Optional<String> deviceAllocationMessage(Map<String, Long> requests) {
        return requests.entrySet().stream()
                .filter(request -> request.getKey().contains("/") && request.getValue() > 0)
                .findFirst()
                .map(device -> "Allocate failed due to no healthy devices present; cannot allocate unhealthy devices "
                        + device.getKey() + ", which is unexpected");
    }

    /** The kubelet's messages give CPU in millicores, and every other resource in whole units. */
    private static long inKubeletUnits(String resource, long amount) {
        return Quantities.countsThousandths(resource) && !resource.equals(Quantities.CPU) ? amount / 1000 : amount;
    }
}
