package io.merapi.cli.objects;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.nodefailure.LostPods;
import io.merapi.api.nodefailure.TerminatingPod;
import io.merapi.api.pod.PartialPod;
import java.time.Instant;
import java.util.Optional;

/** A pod whose deletion no kubelet will confirm, because its node is unreachable. */
public record LostPod(KubeObject pod, TerminatingPod termination) {

    /** Checks the JSON before it parses the node, because a simulation asks this for each pod that it deletes. */
    public static boolean isUnreachable(KubeObject node) {
        return node.json().at("/status/conditions").findValuesAsText("status").contains("Unknown")
                && node.as(Node.class).filter(LostPods::isUnreachable).isPresent();
    }

    /** Empty unless the pod is terminating on an unreachable node, past its grace period. */
    public static Optional<LostPod> of(KubeObject pod, ClusterSnapshot cluster) {
        return pod.textAt("/metadata/deletionTimestamp").isEmpty()
                ? Optional.empty()
                : cluster.find(Node.class, pod.textAt("/spec/nodeName"))
                        .filter(LostPod::isUnreachable)
                        .flatMap(_ -> onUnreachableNode(pod, cluster.time()));
    }

    /** Empty unless the pod, whose node is known to be unreachable, is terminating past its grace period. */
    public static Optional<LostPod> onUnreachableNode(KubeObject pod, Instant now) {
        return pod.as(PartialPod.class)
                .flatMap(TerminatingPod::of)
                .filter(termination -> LostPods.isLost(termination.deadline(), true, now))
                .map(termination -> new LostPod(pod, termination));
    }

    /** Names the pod, its node and the remedy. */
    public String explain() {
        return termination.explain(pod.name(), true, pod.ownerJobKey().isPresent());
    }
}
