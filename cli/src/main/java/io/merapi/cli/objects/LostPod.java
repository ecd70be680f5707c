package io.merapi.cli.objects;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.nodefailure.LostPods;
import io.merapi.api.nodefailure.TerminatingPod;
import io.merapi.api.pod.PartialPod;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.util.Optional;

/** A pod whose deletion no kubelet will confirm, because its node is unreachable. */
public record LostPod(StoredObject pod, TerminatingPod termination) {

    /** Checks the JSON before it parses the node, because a simulation asks this for each pod that it deletes. */
    public static boolean isUnreachable(StoredObject node) {
        return node.json().at("/status/conditions").findValuesAsText("status").contains("Unknown")
                && node.decode(Node.class).filter(LostPods::isUnreachable).isPresent();
    }

    /** Empty unless the pod is terminating on an unreachable node, past its grace period. */
    public static Optional<LostPod> of(StoredObject pod, ClusterSnapshot cluster) {
        return pod.text("/metadata/deletionTimestamp").isEmpty()
                ? Optional.empty()
                : cluster.find(Node.class, pod.text("/spec/nodeName"))
                        .filter(LostPod::isUnreachable)
                        .flatMap(_ -> onUnreachableNode(pod, cluster.time()));
    }

    /** Empty unless the pod, whose node is known to be unreachable, is terminating past its grace period. */
    public static Optional<LostPod> onUnreachableNode(StoredObject pod, Instant now) {
        return pod.decode(PartialPod.class)
                .flatMap(TerminatingPod::of)
                .filter(termination -> LostPods.isLost(termination.deadline(), true, now))
                .map(termination -> new LostPod(pod, termination));
    }

    /** Names the pod, its node and the remedy. */
    public String explain() {
        return termination.explain(pod.name(), true, JobSummary.ownerJobKey(pod).isPresent());
    }
}
