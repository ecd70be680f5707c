package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.List;

/**
 * Stands in for the owners of pods that are not a vcjob's, such as ReplicaSets, which a snapshot does not hold. It
 * recreates a pod that the scheduler has evicted or deleted, and gives the controller an owner to size an automatic PodGroup by.
 */
record WorkloadControllerStub(InMemoryCluster cluster, SubmittedWorkloads submitted) {

    void start() {
        cluster.store().all(Pod.class).forEach(this::addOwnerIfGroupWasRefused);
        cluster.store().observe(event -> {
            StoredObject pod = event.object();
            if (event.deleted()
                    && pod.kind() == Pod.class
                    && hasWorkload(pod)
                    && (wasEvicted(pod) || event.author() == Author.SCHEDULER)
                    && !submitted.owns(pod)) {
                cluster.clock().after(Duration.ZERO, () -> recreate(pod));
            }
            if (event.deleted() && pod.kind() == Pod.class && event.author() == Author.USER && hasWorkload(pod)) {
                removeAddedOwnerWithLastPod(pod);
            }
        });
    }

    private static boolean hasWorkload(StoredObject pod) {
        return !pod.controller().isMissingNode() && JobSummary.ownerJobKey(pod).isEmpty();
    }

    private static boolean wasEvicted(StoredObject pod) {
        return pod.status().path("conditions").findValuesAsText("type").contains("DisruptionTarget");
    }

    /** A pod that asked for any GPU is given a kind again, which may be another. */
    private void recreate(StoredObject pod) {
        AdmittedGpuPod.of(pod)
                .ifPresentOrElse(
                        admitted -> cluster.apiServer()
                                .create(
                                        Author.KUBERNETES,
                                        Pod.class,
                                        admitted.asSubmitted(admitted.request().memory())),
                        () -> cluster.store().create(Author.KUBERNETES, Pod.class, unboundCopy(pod)));
    }

    static ObjectNode unboundCopy(StoredObject pod) {
        ObjectNode replacement = pod.json().deepCopy().without("status");
        replacement
                .withObjectProperty("metadata")
                .remove(List.of("uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"));
        replacement.withObjectProperty("spec").remove("nodeName");
        return replacement;
    }

    /**
     * The real webhook refuses the PodGroup of a pod whose queue is missing or closed. In a simulation the pod gets its
     * group, which waits for the same reason and starts once the queue is fixed. The controller makes that group only
     * if it knows the pod's owner.
     */
    private void addOwnerIfGroupWasRefused(StoredObject pod) {
        if (!pod.nodeName().isEmpty() || !hasWorkload(pod) || !isRefusedForItsQueue(pod)) {
            return;
        }
        // The controller finds an owner by its UID alone, and a DaemonSet is the kind that needs no spec.
        ObjectNode owner = SchedulingKinds.newObject(DaemonSet.class, pod.ownerUid());
        PodGroupRefusal refusal = PodGroupRefusal.of(pod.annotation(PodGroupRefusal.ANNOTATION));
        owner.withObjectProperty("metadata")
                .put("namespace", pod.namespace())
                .put("uid", pod.ownerUid())
                .putObject("annotations")
                .put(Keys.GROUP_MIN_MEMBER, Integer.toString(refusal.minMember()))
                .put(Keys.QUEUE_CHOICE, refusal.queue());
        cluster.store().put(Author.KUBERNETES, DaemonSet.class, owner);
    }

    /** Otherwise the PodGroup that the simulation made would go on waiting after --without has removed its pods. */
    private void removeAddedOwnerWithLastPod(StoredObject pod) {
        cluster.store()
                .find(DaemonSet.class, StoredObject.key(pod.namespace(), pod.ownerUid()))
                .filter(owner -> cluster.store().stream(Pod.class)
                        .noneMatch(other -> other.ownerUid().equals(owner.uid())))
                .ifPresent(owner -> cluster.store().remove(Author.KUBERNETES, owner));
    }

    private boolean isRefusedForItsQueue(StoredObject pod) {
        String refusal = pod.annotation(PodGroupRefusal.ANNOTATION);
        String queue = pod.annotation(Keys.QUEUE_CHOICE);
        // Without the annotation, the snapshot may have been taken just before the controller wrote it.
        return refusal.isEmpty()
                ? !queue.isEmpty()
                        && pod.annotation(Keys.GROUP_NAME).isEmpty()
                        && cluster.store().find(Queue.class, queue).isEmpty()
                : PodGroupRefusal.of(refusal).cause() != PodGroupRefusal.Cause.OTHER;
    }
}
