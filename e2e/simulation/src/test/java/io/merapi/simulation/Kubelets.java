package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.scheduling.PodGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Run and stop the pods. As in real training, a pod's work ends only while its gang has its minimum, so half a gang hangs. */
final class Kubelets {
    private static final int MOST_SECONDS_TO_STOP = 3600;

    private final World world;
    private final Store store;
    private final Dice dice;
    private final Machines machines;

    /** Real ones turn away a pod that does not fit. Virtual ones do not. */
    private final boolean strict;

    private final List<Stored> blocked = new ArrayList<>();
    private boolean frozen;

    Kubelets(World world, Machines machines) {
        this.machines = machines;
        this.world = world;
        this.store = world.store();
        this.dice = world.dice();
        this.strict = dice.chance(0.6);
        store.observe(this::hear);
    }

    /** While they are frozen, no work ends. */
    void setFrozen(boolean frozen) {
        this.frozen = frozen;
        unblock();
    }

    private void hear(Store.Event event) {
        Stored pod = event.object();
        if (pod.kind == Pod.class && !event.gone() && pod.takesRoom()) {
            if (event.before() == null || event.before().node().isEmpty()) {
                later(dice.millis(50, 2000), pod, this::admit);
            } else if (pod.terminating() && !event.before().terminating()) {
                later(timeToStop(pod), pod, this::stop);
            }
        }
        if (pod.kind == Pod.class || pod.kind == PodGroup.class) {
            unblock();
        }
    }

    private void unblock() {
        if (!frozen) {
            blocked.removeIf(pod -> {
                boolean free = store.latest(pod).filter(now -> !hasItsGang(now)).isEmpty();
                if (free) {
                    later(dice.millis(10, 2000), pod, this::end);
                }
                return free;
            });
        }
    }

    /** A dead node's kubelet does nothing until it comes back. */
    private void later(Duration delay, Stored pod, Consumer<Stored> action) {
        world.time()
                .after(
                        delay,
                        () -> machines.whenAlive(
                                pod.node(), () -> store.latest(pod).ifPresent(action)));
    }

    /** A pod that asks for a long grace period needs most of it. */
    private Duration timeToStop(Stored pod) {
        int grace = (int) Math.min(pod.graceSeconds(), MOST_SECONDS_TO_STOP);
        return grace > 30 && pod.phase().equals("Running") ? dice.seconds(grace / 2, grace) : dice.millis(100, 8000);
    }

    private void admit(Stored pod) {
        if (pod.terminating() || pod.finished()) {
            return;
        }
        store.find(Node.class, pod.node())
                .ifPresentOrElse(node -> admit(pod, node), () -> later(dice.seconds(5, 10), pod, this::admit));
    }

    private void admit(Stored pod, Stored node) {
        Room running = Room.sum(store.pods()
                .filter(other -> other.node().equals(node.name) && other.phase().equals("Running")));
        Optional<String> rejection =
                strict && !pod.request().fitsIn(node.allocatable().minus(running))
                        ? Optional.of(Manifests.rejection("OutOfcpu", "Node has too little of a resource: cpu"))
                        : dice.strikes(Fault.POD_FORBIDDEN)
                                ? Optional.of(Manifests.rejection("SysctlForbidden", "forbidden sysctl"))
                                : machines.rejection(pod);
        store.patch(Actor.KUBELET, pod, rejection.orElse("{'status': {'phase': 'Running'}}"));
        if (rejection.isEmpty()) {
            String seconds = pod.annotation(Manifests.RUNS_FOR);
            later(
                    seconds.isEmpty() ? dice.seconds(1, 40) : Duration.ofSeconds(Long.parseLong(seconds)),
                    pod,
                    this::end);
        }
    }

    private void end(Stored pod) {
        if (pod.terminating() || pod.finished()) {
            return;
        }
        if (dice.strikes(Fault.POD_FAILS)) {
            store.patch(Actor.KUBELET, pod, "{'status': {'phase': 'Failed'}}");
        } else if (frozen || !hasItsGang(pod)) {
            blocked.add(pod);
        } else {
            store.patch(Actor.KUBELET, pod, "{'status': {'phase': 'Succeeded'}}");
        }
    }

    private boolean hasItsGang(Stored pod) {
        return pod.owner().isEmpty()
                || pod.group().startsWith("podgroup-")
                || store.find(PodGroup.class, pod.group())
                        .filter(group -> store.pods()
                                        .filter(peer -> peer.group().equals(group.name)
                                                && (peer.hasResult()
                                                        || peer.phase().equals("Running")))
                                        .count()
                                >= group.minMember())
                        .isPresent();
    }

    /** What is stopped may exit with any code. */
    private void stop(Stored pod) {
        if (!pod.finished()) {
            store.patch(
                    Actor.KUBELET,
                    pod,
                    "{'status': {'phase': '%s'}}".formatted(dice.oneOf(List.of("Failed", "Succeeded"))));
        }
        later(dice.millis(5, 500), pod, stopped -> store.remove(Actor.KUBELET, stopped));
    }
}
