package io.merapi.sandbox.kubelet;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateBuilder;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.ContainerStatusBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodConditionBuilder;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.PodStatusBuilder;
import io.merapi.api.Backoff;
import io.merapi.api.WireValues;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides what the fake kubelet does next for a pod, from only the pod, its node's behaviour and the time. Init
 * containers succeed at once, sidecars run as long as the pod, and all other containers start and exit together.
 */
final class PodLifecycle {
    /**
     * A container's ID ends with the time of its last start or exit in milliseconds, because the API's timestamps are
     * rounded to seconds.
     */
    private static final String CONTAINER_ID_PREFIX = "simulated://";

    private static final Backoff RESTART_BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(5));
    private static final int SIGTERM_EXIT_CODE = 143;

    private final Pod pod;
    private final NodeBehavior node;
    private final Instant now;
    private final PodStatus status;
    private final @Nullable ContainerStatus firstContainer;

    private PodLifecycle(Pod pod, NodeBehavior node, Instant now) {
        this.pod = pod;
        this.node = node;
        this.now = now;
        this.status = requireNonNullElse(pod.getStatus(), new PodStatus());
        this.firstContainer = status.getContainerStatuses().isEmpty()
                ? null
                : status.getContainerStatuses().getFirst();
    }

    static KubeletAction next(Pod pod, NodeBehavior node, Instant now) {
        return new PodLifecycle(pod, node, now).next();
    }

    private KubeletAction next() {
        if (node.dead()) {
            // In a real cluster, the node lifecycle controller marks the pods of a dead node as not ready. No kubelet
            // completes their deletion.
            return isConditionTrue("Ready") ? setReady(false) : new KubeletAction.WaitForChange();
        }
        boolean ended = "Succeeded".equals(status.getPhase()) || "Failed".equals(status.getPhase());
        if (pod.isMarkedForDeletion()) {
            if (!ended) {
                boolean ignoresSigterm = "true"
                        .equals(WireValues.mapOrEmpty(pod.getMetadata().getAnnotations())
                                .get(PodBehavior.IGNORES_SIGTERM));
                return patchStatusAt(
                        ignoresSigterm
                                ? WireValues.timeOrEpoch(pod.getMetadata().getDeletionTimestamp())
                                : now,
                        terminatedStatus(SIGTERM_EXIT_CODE).build());
            }
            return Objects.equals(pod.getMetadata().getDeletionGracePeriodSeconds(), 0L)
                    ? new KubeletAction.WaitForChange()
                    : new KubeletAction.DeletePod();
        }
        if (ended) {
            return new KubeletAction.WaitForChange();
        }
        Optional<String> rejection = firstContainer == null ? node.rejectionMessage(pod) : Optional.empty();
        if (rejection.isPresent()) {
            return rejection(node.rejectReason(), rejection.get(), now);
        }
        PodBehavior behavior;
        try {
            behavior = PodBehavior.of(pod);
        } catch (IllegalArgumentException e) {
            return new KubeletAction.PatchStatus(terminatedStatus(1)
                    .withReason("InvalidAnnotation")
                    .withMessage(e.getMessage())
                    .build());
        }
        return runContainers(behavior);
    }

    static KubeletAction rejection(String reason, String message, Instant now) {
        return new KubeletAction.PatchStatus(new PodStatusBuilder()
                .withPhase("Failed")
                .withReason(reason)
                .withMessage(message)
                .withStartTime(WireValues.formatTime(now))
                .build());
    }

    private KubeletAction runContainers(PodBehavior behavior) {
        if (firstContainer == null
                || firstContainer.getContainerID() == null
                || !firstContainer.getContainerID().matches(CONTAINER_ID_PREFIX + "\\d{1,15}")) {
            return new KubeletAction.PatchStatus(runningStatus(0, null));
        }
        Instant since = Instant.ofEpochMilli(
                Long.parseLong(firstContainer.getContainerID().substring(CONTAINER_ID_PREFIX.length())));
        int restarts = firstContainer.getRestartCount();
        if (firstContainer.getState().getRunning() == null) {
            return patchStatusAt(
                    since.plus(RESTART_BACKOFF.after(restarts + 1)),
                    runningStatus(restarts + 1, firstContainer.getLastState()));
        }
        if (isConditionTrue("ContainersReady") && !isConditionTrue("Ready")) {
            // The pod's node was dead and has recovered.
            return setReady(true);
        }
        if (behavior.duration() == null) {
            return new KubeletAction.WaitForChange();
        }
        boolean restart = switch (requireNonNullElse(pod.getSpec().getRestartPolicy(), "Always")) {
            case "Never" -> false;
            case "OnFailure" -> behavior.exitCode() != 0;
            default -> true;
        };
        return patchStatusAt(
                since.plus(behavior.duration()),
                restart
                        ? backOffStatus(behavior.exitCode())
                        : terminatedStatus(behavior.exitCode()).build());
    }

    private boolean isConditionTrue(String type) {
        return status.getConditions().stream()
                .anyMatch(condition -> type.equals(condition.getType()) && "True".equals(condition.getStatus()));
    }

    private KubeletAction setReady(boolean ready) {
        return new KubeletAction.PatchStatus(new PodStatusBuilder(status)
                .removeMatchingFromConditions(condition -> "Ready".equals(condition.getType()))
                .addToConditions(condition("Ready", ready))
                .build());
    }

    private KubeletAction patchStatusAt(Instant due, PodStatus then) {
        return now.isBefore(due) ? new KubeletAction.WaitUntil(due) : new KubeletAction.PatchStatus(then);
    }

    private PodStatus runningStatus(int restarts, @Nullable ContainerState last) {
        return statusBuilder("Running", runningState(WireValues.formatTime(now)), restarts, last)
                .build();
    }

    private PodStatus backOffStatus(int exitCode) {
        var waiting = new ContainerStateBuilder()
                .withNewWaiting()
                .withReason("CrashLoopBackOff")
                .endWaiting()
                .build();
        return statusBuilder("Running", waiting, restarts(), terminatedState(exitCode, containerStart()))
                .build();
    }

    private PodStatusBuilder terminatedStatus(int exitCode) {
        return statusBuilder(
                exitCode == 0 ? "Succeeded" : "Failed",
                terminatedState(exitCode, containerStart()),
                restarts(),
                firstContainer == null ? null : firstContainer.getLastState());
    }

    private PodStatusBuilder statusBuilder(
            String phase, ContainerState state, int restarts, @Nullable ContainerState last) {
        boolean ready = state.getRunning() != null;
        String start = requireNonNullElse(status.getStartTime(), WireValues.formatTime(now));
        var report = new PodStatusBuilder()
                .withPhase(phase)
                .withStartTime(start)
                .withConditions(
                        condition("Initialized", true), condition("ContainersReady", ready), condition("Ready", ready));
        for (Container init : pod.getSpec().getInitContainers()) {
            boolean sidecar = "Always".equals(init.getRestartPolicy());
            ContainerState done = new ContainerStateBuilder(terminatedState(0, start))
                    .editTerminated()
                    .withFinishedAt(sidecar ? WireValues.formatTime(now) : start)
                    .endTerminated()
                    .build();
            report.addToInitContainerStatuses(
                    containerStatus(init, sidecar && phase.equals("Running") ? runningState(start) : done)
                            .withReady(!sidecar || phase.equals("Running"))
                            .build());
        }
        for (Container container : pod.getSpec().getContainers()) {
            report.addToContainerStatuses(containerStatus(container, state)
                    .withReady(ready)
                    .withRestartCount(restarts)
                    .withLastState(last)
                    .build());
        }
        return report;
    }

    private ContainerStatusBuilder containerStatus(Container container, ContainerState state) {
        return new ContainerStatusBuilder()
                .withName(container.getName())
                .withImage(container.getImage())
                .withImageID("")
                .withContainerID(CONTAINER_ID_PREFIX + now.toEpochMilli())
                .withState(state)
                .withStarted(state.getRunning() != null)
                .withRestartCount(0);
    }

    private PodCondition condition(String type, boolean isTrue) {
        String value = isTrue ? "True" : "False";
        return status.getConditions().stream()
                .filter(old -> type.equals(old.getType()) && value.equals(old.getStatus()))
                .findFirst()
                .orElseGet(() -> new PodConditionBuilder()
                        .withType(type)
                        .withStatus(value)
                        .withLastTransitionTime(WireValues.formatTime(now))
                        .build());
    }

    private static ContainerState runningState(String since) {
        return new ContainerStateBuilder().withNewRunning(since).build();
    }

    private ContainerState terminatedState(int exitCode, String start) {
        return new ContainerStateBuilder()
                .withNewTerminated()
                .withExitCode(exitCode)
                .withReason(exitCode == 0 ? "Completed" : "Error")
                .withStartedAt(start)
                .withFinishedAt(WireValues.formatTime(now))
                .endTerminated()
                .build();
    }

    private String containerStart() {
        return firstContainer == null
                        || firstContainer.getState() == null
                        || firstContainer.getState().getRunning() == null
                ? WireValues.formatTime(now)
                : firstContainer.getState().getRunning().getStartedAt();
    }

    private int restarts() {
        return firstContainer == null ? 0 : firstContainer.getRestartCount();
    }
}
