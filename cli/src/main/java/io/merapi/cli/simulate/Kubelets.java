package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.KubeObject;
import io.merapi.cli.objects.LostPod;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.EffectPatches;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Pods start as they are bound, leave as they are deleted, and succeed when their time is up. */
final class Kubelets implements Actor {
    /** As in the sandbox. It is the truth, where an estimate is only what the scheduler is told. */
    private static final String DURATION = "sandbox.merapi.io/duration";

    private final Store store;
    private final Timetable due = new Timetable();
    private boolean ending;
    private @Nullable Duration fallback;

    Kubelets(Store store) {
        this.store = store;
    }

    static ObjectNode started(Effect.Bind bind, Instant now) {
        ObjectNode patch = EffectPatches.podCondition(bind.pod(), "PodScheduled", "True", "", "", now);
        patch.setAll(EffectPatches.boundAnnotations(bind.pod(), bind.queue(), bind.group()));
        patch.putObject("spec").put("nodeName", bind.node());
        patch.withObjectProperty("status")
                .put("phase", "Running")
                .withArrayProperty("conditions")
                .addObject()
                .put("type", "ContainersReady")
                .put("status", "True");
        return patch;
    }

    /** Until this is called the cluster stands still: even a pod that was being deleted stays. */
    void letPodsEnd(@Nullable Duration defaultDuration) {
        ending = true;
        fallback = defaultDuration;
        store.all(Pod.class).forEach(this::follow);
    }

    @Override
    public void saw(Store.Event event) {
        if (event.latest().kind() == Pod.class && event.after() != null) {
            follow(event.latest());
        }
    }

    private void follow(KubeObject pod) {
        if (isLeaving(pod)
                && store.find(Node.class, pod.textAt("/spec/nodeName"))
                        .filter(LostPod::isUnreachable)
                        .isPresent()) {
            // No kubelet confirms its deletion. Only the controller can remove it.
            due.set(pod.key(), null);
            return;
        }
        due.set(pod.key(), isLeaving(pod) ? store.now() : ending && pod.occupiesNode() ? end(pod).orElse(null) : null);
    }

    private static boolean isLeaving(KubeObject pod) {
        return !pod.textAt("/metadata/deletionTimestamp").isEmpty();
    }

    private Optional<Instant> end(KubeObject pod) {
        Optional<KubeObject> group =
                store.find(PodGroup.class, KubeObject.key(pod.namespace(), pod.annotation(Keys.GROUP_NAME)));
        boolean service =
                pod.ownerJobKey().isEmpty() && pod.textAt("/spec/restartPolicy").equals("Always");
        Instant since = store.fact(pod)
                .map(fact -> fact instanceof PodFacts bound ? bound.preemption().boundAt() : null)
                .orElse(store.now());
        return duration(pod.annotation(DURATION))
                .or(() -> group.flatMap(own -> duration(own.annotation(Keys.RUNNING_ESTIMATE))))
                .or(() -> group.filter(_ -> !service).map(_ -> fallback))
                .map(since::plus);
    }

    private static Optional<Duration> duration(String text) {
        try {
            return text.isEmpty() ? Optional.empty() : Optional.of(GoDurations.parse(text));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    @Override
    public void act() {
        for (String key : due.takeDue(store.now())) {
            store.find(Pod.class, key).ifPresent(pod -> {
                if (isLeaving(pod)) {
                    store.remove(pod);
                } else {
                    store.patch(pod, Json.object().set("status", Json.object().put("phase", "Succeeded")));
                }
            });
        }
    }

    @Override
    public Optional<Instant> wakeAt() {
        return due.next();
    }
}
