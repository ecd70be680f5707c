package io.merapi.controller.core.job;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.Wire;
import io.merapi.api.gpu.GpuChoice;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.placement.Kubelet;
import io.merapi.api.placement.LostPods;
import io.merapi.api.placement.TerminatingPod;
import io.merapi.controller.core.PodPhase;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What is kept of a pod that has, or had, to do with a job.
 *
 * @param jobUid empty when the pod has the label of a job but no job controls it
 * @param outOfSync whether it is to be replaced: it is annotated so, or it is a victim that failed when its peers went
 * @param displaced whether it is stopped through no fault of its own: by a {@linkplain Disruptions disruption}, or by a kubelet that
 *     turned it away
 * @param pastLimits whether its kubelet evicted it for using more than it asked for
 * @param rejection null unless a kubelet turned it away
 * @param runsOn its node while it is Running, else empty
 * @param termination null unless it is being deleted from a node
 * @param awaitedGpu the kind of GPU that it was made for, until it is bound
 * @param version the job's status.version when it was created, or -1 if it does not say
 */
public record PodFact(
        String name,
        String uid,
        String jobName,
        String jobUid,
        String task,
        int index,
        PodPhase phase,
        boolean terminating,
        boolean outOfSync,
        boolean displaced,
        boolean pastLimits,
        @Nullable Rejection rejection,
        boolean bound,
        String runsOn,
        @Nullable TerminatingPod termination,
        @Nullable AwaitedGpu awaitedGpu,
        int version,
        Instant created,
        Containers containers) {

    public record AwaitedGpu(String kind, String revision) {}

    public static String name(String job, String task, int index) {
        return job + "-" + task + "-" + index;
    }

    /** Task and index are read from the name, which unlike a label cannot be edited. */
    public static Optional<PodFact> of(Pod pod) {
        ObjectMeta metadata = pod.getMetadata();
        Optional<ObjectRef> owner = Owners.jobOf(metadata);
        String job =
                owner.map(ObjectRef::name).orElseGet(() -> metadata.getLabels().getOrDefault(Keys.JOB_NAME, ""));
        String name = metadata.getName();
        int dash = name.lastIndexOf('-');
        int index = Names.podIndex(name);
        if (job.isEmpty() || !name.startsWith(job + "-") || dash <= job.length() + 1 || index < 0) {
            return Optional.empty();
        }
        PodPhase phase = PodPhase.of(pod);
        String failedFor = phase == PodPhase.FAILED ? Disruptions.reason(pod) : "";
        boolean turnedAway = Kubelet.turnedAway(pod);
        boolean displaced = turnedAway || Disruptions.isDisrupted(pod);
        // Interned, since every pod of a job repeats these.
        return Optional.of(new PodFact(
                name,
                metadata.getUid(),
                job.intern(),
                owner.map(ObjectRef::uid).orElse("").intern(),
                name.substring(job.length() + 1, dash).intern(),
                index,
                phase,
                // The pod garbage collector marks a pod Failed just before deleting it. That is not the work's result.
                pod.isMarkedForDeletion() || failedFor.equals(Disruptions.POD_GC),
                metadata.getAnnotations().containsKey(Keys.OUT_OF_SYNC)
                        || turnedAway
                        || failedFor.equals(Disruptions.PREEMPTION),
                displaced,
                !displaced && Disruptions.isEvictedByKubelet(pod) && !Kubelet.isNodeAtFault(pod),
                turnedAway ? Rejection.of(pod) : null,
                isBound(pod),
                phase == PodPhase.RUNNING && pod.getSpec() != null
                        ? Wire.text(pod.getSpec().getNodeName(), "").intern()
                        : "",
                TerminatingPod.of(pod).orElse(null),
                awaitedGpu(pod),
                Names.count(metadata.getAnnotations().getOrDefault(Keys.JOB_VERSION, "-1")),
                Wire.instant(metadata.getCreationTimestamp()),
                Containers.of(pod)));
    }

    private static boolean isBound(Pod pod) {
        return pod.getSpec() != null
                && !Wire.text(pod.getSpec().getNodeName(), "").isEmpty();
    }

    /** The same pod once it has a node. */
    PodFact asBound() {
        return new PodFact(
                name,
                uid,
                jobName,
                jobUid,
                task,
                index,
                phase,
                terminating,
                outOfSync,
                displaced,
                pastLimits,
                rejection,
                true,
                runsOn,
                termination,
                awaitedGpu,
                version,
                created,
                containers);
    }

    private static @Nullable AwaitedGpu awaitedGpu(Pod pod) {
        String revision = pod.getMetadata().getAnnotations().get(Keys.GPU_KIND_REVISION);
        return isBound(pod) || revision == null
                ? null
                : new AwaitedGpu(pod.getMetadata().getLabels().getOrDefault(Keys.GPU_KIND, ""), revision);
    }

    /** A node that has been deleted confirms nothing either. */
    boolean isLost(Function<String, NodeState> nodes, Instant now) {
        return termination != null
                && LostPods.isLost(termination.deadline(), nodes.apply(termination.node()) != NodeState.REACHABLE, now);
    }

    /** Whether it waits for a kind of GPU that it is not to get, or that has been edited since. */
    boolean isPassedOver(GpuChoice choice, Map<String, GpuKindSpec> kinds) {
        String chosen = awaitedGpu == null ? null : choice.kindOf(task, index);
        if (awaitedGpu == null || chosen == null) {
            return false;
        }
        GpuKindSpec kind = kinds.get(chosen);
        return !chosen.equals(awaitedGpu.kind())
                || (kind != null && !kind.revision().equals(awaitedGpu.revision()));
    }

    boolean predates(int jobVersion) {
        return 0 <= version && version < jobVersion;
    }

    /** Whether it ran to its own end. A pod that is being deleted also finishes, but only because it was stopped. */
    public boolean ended() {
        return phase.finished() && !terminating && !outOfSync;
    }
}
