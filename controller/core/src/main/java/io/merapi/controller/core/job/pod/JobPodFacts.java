package io.merapi.controller.core.job.pod;

import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.api.nodefailure.KubeletRejectionClassifier;
import io.merapi.api.nodefailure.LostPods;
import io.merapi.api.nodefailure.TerminatingPod;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.controller.core.facts.PodPhase;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The fields that the controller needs of a pod that a job owns, or that has a job's label.
 *
 * @param jobUid empty if the pod has a job's label but no job owns it
 * @param outOfSync whether it is to be replaced without a result: it has the out-of-sync annotation, a kubelet rejected
 * it, or it failed while it was being preempted
 * @param disrupted whether it was stopped through no fault of its own: by a {@linkplain PodDisruptions disruption}, or
 * by a kubelet's rejection
 * @param exceededLimits whether its kubelet evicted it for using more than it asked for
 * @param rejection null unless a kubelet rejected it
 * @param stop null unless it has failed, is being deleted from a node, or is marked for eviction
 * @param runningOnNode its node while it is Running, and otherwise empty
 * @param termination null unless it is being deleted from a node
 * @param requestedGpuKind the GPU kind that it was created for; null once it is bound
 * @param revision its {@link Keys#SPEC_REVISION}, or empty
 * @param version the job's status.version when the pod was created, or -1 if the pod does not say
 */
public record JobPodFacts(
        String name,
        String uid,
        String jobName,
        String jobUid,
        String task,
        int index,
        PodPhase phase,
        boolean terminating,
        boolean outOfSync,
        boolean disrupted,
        boolean exceededLimits,
        @Nullable KubeletRejection rejection,
        @Nullable PodStop stop,
        boolean bound,
        String runningOnNode,
        @Nullable TerminatingPod termination,
        @Nullable RequestedGpuKind requestedGpuKind,
        String revision,
        int version,
        Instant created,
        ContainerStatusFacts containers) {

    /** The GpuKind, and the revision of its spec, that a pod was created for. */
    public record RequestedGpuKind(String kind, String revision) {}

    public static String name(String job, String task, int index) {
        return job + "-" + task + "-" + index;
    }

    /** Task and index are read from the name, which unlike a label cannot be edited. */
    public static Optional<JobPodFacts> of(PartialPod pod) {
        PartialPodMetadata metadata = pod.metadata();
        Optional<ObjectRef> owner = metadata.controllingJob();
        String job =
                owner.map(ObjectRef::name).orElseGet(() -> metadata.labels().getOrDefault(Keys.JOB_NAME, ""));
        String name = metadata.name();
        int dash = name.lastIndexOf('-');
        int index = Names.podIndex(name);
        if (job.isEmpty() || !name.startsWith(job + "-") || dash <= job.length() + 1 || index < 0) {
            return Optional.empty();
        }
        PodPhase phase = PodPhase.of(pod);
        String failedFor = phase == PodPhase.FAILED ? PodDisruptions.reason(pod) : "";
        boolean rejectedByKubelet = KubeletRejectionClassifier.isRetriableElsewhere(pod);
        boolean disrupted = rejectedByKubelet || PodDisruptions.isDisrupted(pod);
        ContainerStatusFacts containers = ContainerStatusFacts.of(pod);
        // Interned, since every pod of a job repeats these.
        return Optional.of(new JobPodFacts(
                name,
                metadata.uid(),
                job.intern(),
                owner.map(ObjectRef::uid).orElse("").intern(),
                name.substring(job.length() + 1, dash).intern(),
                index,
                phase,
                // The pod garbage collector marks a pod Failed just before deleting it. That is not the work's result.
                pod.isMarkedForDeletion() || failedFor.equals(PodDisruptions.POD_GC),
                metadata.annotations().containsKey(Keys.OUT_OF_SYNC)
                        || rejectedByKubelet
                        || failedFor.equals(PodDisruptions.PREEMPTION),
                disrupted,
                !disrupted && PodDisruptions.isEvictedByKubelet(pod) && !KubeletRejectionClassifier.isNodeAtFault(pod),
                rejectedByKubelet ? KubeletRejection.of(pod) : null,
                PodStop.of(pod, disrupted, rejectedByKubelet, containers.endedAt()),
                pod.isBound(),
                phase == PodPhase.RUNNING ? pod.spec().nodeName().intern() : "",
                TerminatingPod.of(pod).orElse(null),
                requestedGpuKind(pod),
                metadata.annotations().getOrDefault(Keys.SPEC_REVISION, "").intern(),
                Names.parseCanonicalInt(metadata.annotations().getOrDefault(Keys.JOB_VERSION, "-1")),
                metadata.creationTimestamp(),
                containers));
    }

    /** The same pod once it has a node. */
    public JobPodFacts asBound() {
        return new JobPodFacts(
                name,
                uid,
                jobName,
                jobUid,
                task,
                index,
                phase,
                terminating,
                outOfSync,
                disrupted,
                exceededLimits,
                rejection,
                stop,
                true,
                runningOnNode,
                termination,
                requestedGpuKind,
                revision,
                version,
                created,
                containers);
    }

    private static @Nullable RequestedGpuKind requestedGpuKind(PartialPod pod) {
        String revision = pod.metadata().annotations().get(Keys.GPU_KIND_REVISION);
        return pod.isBound() || revision == null
                ? null
                : new RequestedGpuKind(pod.metadata().labels().getOrDefault(Keys.GPU_KIND, ""), revision);
    }

    /**
     * Whether its grace period has passed while its node is unreachable or deleted, so that no kubelet can confirm that
     * it has stopped.
     */
    public boolean isLost(Function<String, NodeReachability> nodes, Instant now) {
        return termination != null
                && LostPods.isLost(
                        termination.deadline(), nodes.apply(termination.node()) != NodeReachability.REACHABLE, now);
    }

    /**
     * Whether it is unbound and was created for another GPU kind than the scheduler's current choice, or for an older
     * revision of that GpuKind.
     */
    public boolean hasOutdatedGpuKind(GpuChoiceAnnotation choice, Map<String, ResolvedGpuKind> kinds) {
        String chosen = requestedGpuKind == null ? null : choice.kindOf(task, index);
        if (requestedGpuKind == null || chosen == null) {
            return false;
        }
        ResolvedGpuKind kind = kinds.get(chosen);
        return !chosen.equals(requestedGpuKind.kind())
                || (kind != null && !kind.revision().equals(requestedGpuKind.revision()));
    }

    /** Whether it was created before an edit of the job's queue, resources or placement. */
    public boolean predatesEdit(String jobRevision) {
        return !revision.isEmpty() && !revision.equals(jobRevision);
    }

    public boolean predates(int jobVersion) {
        return 0 <= version && version < jobVersion;
    }

    /**
     * Whether it succeeded or failed by itself. A pod that is being deleted also reaches those phases, but only because
     * it was stopped.
     */
    public boolean hasResult() {
        return phase.finished() && !terminating && !outOfSync;
    }
}
