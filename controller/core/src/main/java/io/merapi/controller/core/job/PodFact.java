package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.controller.core.Owners;
import io.merapi.controller.core.PodPhase;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What is kept of a pod that has, or had, to do with a job.
 *
 * @param jobUid empty when the pod has the label of a job but no job controls it
 * @param outOfSync whether it is annotated to be replaced
 * @param exitCode that of the first container that failed, or 0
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
        int exitCode) {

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
        int index = index(name.substring(dash + 1));
        if (job.isEmpty() || !name.startsWith(job + "-") || dash <= job.length() + 1 || index < 0) {
            return Optional.empty();
        }
        // Interned, since every pod of a job repeats these.
        return Optional.of(new PodFact(
                name,
                metadata.getUid(),
                job.intern(),
                owner.map(ObjectRef::uid).orElse("").intern(),
                name.substring(job.length() + 1, dash).intern(),
                index,
                PodPhase.of(pod),
                pod.isMarkedForDeletion() || lostWithItsNode(pod),
                metadata.getAnnotations().containsKey(Keys.OUT_OF_SYNC),
                exitCode(pod)));
    }

    private static int index(String digits) {
        try {
            int index = Integer.parseInt(digits);
            return Integer.toString(index).equals(digits) ? index : -1;
        } catch (NumberFormatException e) {
            return -1;
        }
    }

    /** The pod garbage collector marks a pod Failed just before deleting it; that is a loss, not the work's result. */
    private static boolean lostWithItsNode(Pod pod) {
        return PodPhase.of(pod) == PodPhase.FAILED
                && pod.getStatus().getConditions().stream()
                        .anyMatch(condition -> "DeletionByPodGC".equals(condition.getReason()));
    }

    private static int exitCode(Pod pod) {
        return PodPhase.of(pod) != PodPhase.FAILED
                ? 0
                : Stream.concat(
                                pod.getStatus().getInitContainerStatuses().stream(),
                                pod.getStatus().getContainerStatuses().stream())
                        .flatMap(container -> Stream.ofNullable(container.getState()))
                        .flatMap(state -> Stream.ofNullable(state.getTerminated()))
                        .map(end -> requireNonNullElse(end.getExitCode(), 0))
                        .filter(code -> code != 0)
                        .findFirst()
                        .orElse(0);
    }

    /** Whether it ran to its own end. A pod that is being deleted also finishes, but only because it was stopped. */
    public boolean ended() {
        return phase.finished() && !terminating && !outOfSync;
    }
}
