package io.merapi.api.nodefailure;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.api.pod.PodVolumeWrites;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A pod that is being deleted from a node, and what would keep it there if it were {@linkplain LostPods lost}.
 *
 * @param deadline the end of its grace period
 * @param writableVolume one that it may still be writing to; null if it has none, or if its kubelet has reported that
 *     it has stopped
 * @param blockingFinalizers its finalizers, once nothing else keeps it
 */
public record TerminatingPod(
        String node, Instant deadline, @Nullable String writableVolume, List<String> blockingFinalizers) {
    /** The reason in a job's status, and of the events about its lost pods. */
    public static final String LOST = "PodLost";

    /** With this taint on a dead node, Kubernetes removes the node's pods and detaches their volumes. */
    public static final String OUT_OF_SERVICE = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute";

    /** Empty unless the pod is bound and being deleted. */
    public static Optional<TerminatingPod> of(PartialPod pod) {
        PartialPodMetadata metadata = pod.metadata();
        Instant deadline = metadata.deletionTimestamp();
        PodVolumeWrites volumes = pod.volumeAccess();
        if (deadline == null || volumes == null || !pod.isBound()) {
            return Optional.empty();
        }
        String phase = pod.status().phase();
        boolean stopped = "Succeeded".equals(phase) || "Failed".equals(phase);
        return Optional.of(new TerminatingPod(
                pod.spec().nodeName(),
                deadline,
                stopped ? null : volumes.firstWritableVolume().orElse(null),
                Objects.equals(metadata.deletionGracePeriodSeconds(), 0L)
                        ? List.copyOf(metadata.finalizers())
                        : List.of()));
    }

    /**
     * For a lost pod of a vcjob: whether a deletion with no grace period is safe, and would remove anything that keeps
     * it.
     */
    public boolean mayBeForceDeleted(boolean jobOptsIn) {
        return blockingFinalizers.isEmpty() && (writableVolume == null || jobOptsIn);
    }

    /**
     * For a lost pod: what keeps it, and how to remove it. {@code ofVcjob} adds the annotation that only a vcjob can
     * have.
     */
    public String explain(String pod, boolean nodeExists, boolean ofVcjob) {
        String lost = "pod " + pod + " is lost, as its node " + WireValues.quote(node)
                + (nodeExists ? " is unreachable" : " no longer exists");
        if (!blockingFinalizers.isEmpty()) {
            return lost + ". It stays until these finalizers are removed from it: "
                    + String.join(", ", blockingFinalizers);
        }
        if (!nodeExists) {
            return lost + ". Kubernetes removes the pod within about a minute";
        }
        String remedy = ". Once the machine is known to be off, delete the node, or run: kubectl taint node " + node
                + " " + OUT_OF_SERVICE;
        if (writableVolume == null) {
            return lost + remedy;
        }
        return lost + ", and it may still be writing to volume " + WireValues.quote(writableVolume) + remedy
                + (ofVcjob
                        ? " (or, to accept that risk, annotate the job " + Keys.FORCE_DELETE_LOST_PODS + "=true)"
                        : "");
    }
}
