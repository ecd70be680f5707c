package io.merapi.controller.core.job.pod;

import io.merapi.api.history.PodCauses;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodStatus;
import io.merapi.api.resources.Quantities;
import io.merapi.controller.core.facts.PodPhase;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads from a pod's status whether the cluster stopped it for a reason that is not the pod's own fault. */
final class PodDisruptions {
    static final String PREEMPTION = "PreemptionByScheduler";
    static final String POD_GC = "DeletionByPodGC";
    private static final String KUBELET = "TerminationByKubelet";

    // The kubelet gives one reason, Evicted, for node pressure and for a pod's own limits. Only its message tells them
    // apart.
    private static final String NODE_PRESSURE = "The node was low on resource";
    private static final String PAST_LIMIT = " exceed";
    private static final Pattern POD_USAGE = Pattern.compile("Pod \\S+ was using ([^,\\s]+), request is ([^,\\s]+),");
    private static final Pattern CONTAINER_ABOVE_REQUEST = Pattern.compile("Container \\S+ was using ");

    /** What containerd and the kubelet say of a container that was running, and that they can no longer find. */
    private static final Set<String> CONTAINER_VANISHED = Set.of("Unknown", "ContainerStatusUnknown");

    private PodDisruptions() {}

    /**
     * The reason of its DisruptionTarget condition, or empty. Kubernetes sets the condition to False if the deletion
     * never comes.
     */
    static String reason(PartialPod pod) {
        PartialPodStatus.PartialCondition condition = condition(pod);
        return condition == null ? "" : condition.reason();
    }

    /**
     * Any DisruptionTarget condition counts, whoever set it: the eviction API, a taint manager, the pod garbage
     * collector, a scheduler, or a kubelet that shuts down or preempts for a critical pod. The exception is a kubelet's
     * eviction of a pod that used too much.
     */
    static boolean isDisrupted(PartialPod pod) {
        if (isEvictedByKubelet(pod)) {
            return isPressureWithinRequests(pod.status().message());
        }
        PartialPodStatus.PartialCondition condition = condition(pod);
        if (condition == null) {
            return failedInReboot(pod);
        }
        if (KUBELET.equals(condition.reason())) {
            String message = condition.message();
            return message.startsWith(NODE_PRESSURE)
                    ? isPressureWithinRequests(message)
                    : !message.contains(PAST_LIMIT);
        }
        // Other components set the condition first and then delete the pod. A pod that succeeds in between has finished
        // its work.
        return pod.isMarkedForDeletion() || PodPhase.of(pod) != PodPhase.SUCCEEDED;
    }

    /**
     * Detects a node's crash and reboot, which sets no condition: every failed container has vanished, and none exited
     * with an error of its own.
     */
    private static boolean failedInReboot(PartialPod pod) {
        PartialPodStatus status = pod.status();
        if (PodPhase.of(pod) != PodPhase.FAILED || !status.reason().isEmpty()) {
            return false;
        }
        List<String> failures = Stream.concat(
                        status.initContainerStatuses().stream(), status.containerStatuses().stream())
                .flatMap(container -> Stream.ofNullable(container.terminated()))
                .filter(exit -> exit.exitCode() != 0)
                .map(exit -> exit.reason())
                .toList();
        return !failures.isEmpty() && CONTAINER_VANISHED.containsAll(failures);
    }

    static boolean isEvictedByKubelet(PartialPod pod) {
        return "Evicted".equals(pod.status().reason());
    }

    /**
     * Whether the kubelet evicted the pod for node pressure although it was within its requests. The kubelet's message
     * lists each container that was above its request. For a pod with pod-level requests it always gives both numbers,
     * so those are compared.
     */
    private static boolean isPressureWithinRequests(String message) {
        if (!message.startsWith(NODE_PRESSURE)) {
            return false;
        }
        Matcher pod = POD_USAGE.matcher(message);
        if (!pod.find()) {
            return !CONTAINER_ABOVE_REQUEST.matcher(message).find();
        }
        try {
            return Quantities.parse(pod.group(1)).compareTo(Quantities.parse(pod.group(2))) <= 0;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static PartialPodStatus.@Nullable PartialCondition condition(PartialPod pod) {
        return PodCauses.disruptionTarget(pod).orElse(null);
    }
}
