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
import io.merapi.api.Wire;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The life of a simulated pod, worked out from the pod and the time alone. Init containers succeed at once, sidecars run
 * for as long as the pod does, and all other containers start and end together.
 */
final class PodLifecycle {
    /** A container's ID ends in the instant of its last start or exit, which the API's own fields round to seconds. */
    private static final String ID = "simulated://";

    private static final Backoff RESTART = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(5));
    private static final int SIGTERM_EXIT = 143;

    private final Pod pod;
    private final NodeScript node;
    private final Instant now;
    private final PodStatus status;
    private final @Nullable ContainerStatus main;

    private PodLifecycle(Pod pod, NodeScript node, Instant now) {
        this.pod = pod;
        this.node = node;
        this.now = now;
        this.status = requireNonNullElse(pod.getStatus(), new PodStatus());
        this.main = status.getContainerStatuses().isEmpty()
                ? null
                : status.getContainerStatuses().getFirst();
    }

    static Step next(Pod pod, NodeScript node, Instant now) {
        return new PodLifecycle(pod, node, now).next();
    }

    private Step next() {
        if (node.dead()) {
            // On a real cluster the node lifecycle controller does this much. Nobody confirms a deletion.
            return holds("Ready") ? readiness(false) : new Step.Rest();
        }
        boolean ended = "Succeeded".equals(status.getPhase()) || "Failed".equals(status.getPhase());
        if (pod.isMarkedForDeletion()) {
            if (!ended) {
                boolean lingers = "true"
                        .equals(Wire.map(pod.getMetadata().getAnnotations()).get(Script.IGNORES_SIGTERM));
                return at(
                        lingers ? Wire.instant(pod.getMetadata().getDeletionTimestamp()) : now,
                        end(SIGTERM_EXIT).build());
            }
            return Objects.equals(pod.getMetadata().getDeletionGracePeriodSeconds(), 0L)
                    ? new Step.Rest()
                    : new Step.Remove();
        }
        if (ended) {
            return new Step.Rest();
        }
        Optional<String> rejection = main == null ? node.rejection(pod) : Optional.empty();
        if (rejection.isPresent()) {
            return new Step.Report(new PodStatusBuilder()
                    .withPhase("Failed")
                    .withReason(node.rejectReason())
                    .withMessage(rejection.get())
                    .withStartTime(Wire.time(now))
                    .build());
        }
        Script script;
        try {
            script = Script.of(pod);
        } catch (IllegalArgumentException e) {
            return new Step.Report(end(1).withReason("InvalidAnnotation")
                    .withMessage(e.getMessage())
                    .build());
        }
        return follow(script);
    }

    private Step follow(Script script) {
        if (main == null
                || main.getContainerID() == null
                || !main.getContainerID().matches(ID + "\\d{1,15}")) {
            return new Step.Report(run(0, null));
        }
        Instant since =
                Instant.ofEpochMilli(Long.parseLong(main.getContainerID().substring(ID.length())));
        int restarts = main.getRestartCount();
        if (main.getState().getRunning() == null) {
            return at(since.plus(RESTART.after(restarts + 1)), run(restarts + 1, main.getLastState()));
        }
        if (holds("ContainersReady") && !holds("Ready")) {
            // Its node has come back.
            return readiness(true);
        }
        if (script.duration() == null) {
            return new Step.Rest();
        }
        boolean restart = switch (requireNonNullElse(pod.getSpec().getRestartPolicy(), "Always")) {
            case "Never" -> false;
            case "OnFailure" -> script.exitCode() != 0;
            default -> true;
        };
        return at(
                since.plus(script.duration()),
                restart ? backOff(script.exitCode()) : end(script.exitCode()).build());
    }

    private boolean holds(String type) {
        return status.getConditions().stream()
                .anyMatch(condition -> type.equals(condition.getType()) && "True".equals(condition.getStatus()));
    }

    private Step readiness(boolean ready) {
        return new Step.Report(new PodStatusBuilder(status)
                .removeMatchingFromConditions(condition -> "Ready".equals(condition.getType()))
                .addToConditions(condition("Ready", ready))
                .build());
    }

    private Step at(Instant due, PodStatus then) {
        return now.isBefore(due) ? new Step.WaitUntil(due) : new Step.Report(then);
    }

    private PodStatus run(int restarts, @Nullable ContainerState last) {
        return report("Running", running(Wire.time(now)), restarts, last).build();
    }

    private PodStatus backOff(int exitCode) {
        var waiting = new ContainerStateBuilder()
                .withNewWaiting()
                .withReason("CrashLoopBackOff")
                .endWaiting()
                .build();
        return report("Running", waiting, restarts(), exited(exitCode, containerStart()))
                .build();
    }

    private PodStatusBuilder end(int exitCode) {
        return report(
                exitCode == 0 ? "Succeeded" : "Failed",
                exited(exitCode, containerStart()),
                restarts(),
                main == null ? null : main.getLastState());
    }

    private PodStatusBuilder report(String phase, ContainerState state, int restarts, @Nullable ContainerState last) {
        boolean ready = state.getRunning() != null;
        String start = requireNonNullElse(status.getStartTime(), Wire.time(now));
        var report = new PodStatusBuilder()
                .withPhase(phase)
                .withStartTime(start)
                .withConditions(
                        condition("Initialized", true), condition("ContainersReady", ready), condition("Ready", ready));
        for (Container init : pod.getSpec().getInitContainers()) {
            boolean sidecar = "Always".equals(init.getRestartPolicy());
            ContainerState done = new ContainerStateBuilder(exited(0, start))
                    .editTerminated()
                    .withFinishedAt(sidecar ? Wire.time(now) : start)
                    .endTerminated()
                    .build();
            report.addToInitContainerStatuses(
                    container(init, sidecar && phase.equals("Running") ? running(start) : done)
                            .withReady(!sidecar || phase.equals("Running"))
                            .build());
        }
        for (Container container : pod.getSpec().getContainers()) {
            report.addToContainerStatuses(container(container, state)
                    .withReady(ready)
                    .withRestartCount(restarts)
                    .withLastState(last)
                    .build());
        }
        return report;
    }

    private ContainerStatusBuilder container(Container container, ContainerState state) {
        return new ContainerStatusBuilder()
                .withName(container.getName())
                .withImage(container.getImage())
                .withImageID("")
                .withContainerID(ID + now.toEpochMilli())
                .withState(state)
                .withStarted(state.getRunning() != null)
                .withRestartCount(0);
    }

    private PodCondition condition(String type, boolean holds) {
        String value = holds ? "True" : "False";
        return status.getConditions().stream()
                .filter(old -> type.equals(old.getType()) && value.equals(old.getStatus()))
                .findFirst()
                .orElseGet(() -> new PodConditionBuilder()
                        .withType(type)
                        .withStatus(value)
                        .withLastTransitionTime(Wire.time(now))
                        .build());
    }

    private static ContainerState running(String since) {
        return new ContainerStateBuilder().withNewRunning(since).build();
    }

    private ContainerState exited(int exitCode, String start) {
        return new ContainerStateBuilder()
                .withNewTerminated()
                .withExitCode(exitCode)
                .withReason(exitCode == 0 ? "Completed" : "Error")
                .withStartedAt(start)
                .withFinishedAt(Wire.time(now))
                .endTerminated()
                .build();
    }

    private String containerStart() {
        return main == null || main.getState() == null || main.getState().getRunning() == null
                ? Wire.time(now)
                : main.getState().getRunning().getStartedAt();
    }

    private int restarts() {
        return main == null ? 0 : main.getRestartCount();
    }
}
