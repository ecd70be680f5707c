package io.merapi.scheduler.service;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.WatchedKinds;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.plan.Effect;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * All that lies between the core and the connection: objects come in as changes, and effects go out as writes. It has no
 * thread or socket, so a simulation can run it as it is.
 */
public final class SchedulerWiring {

    private final Writer writer;
    private final Set<String> schedulerNames;
    private final ChangeQueue changeQueue = new ChangeQueue();
    private final PrometheusMetrics prometheusMetrics;
    private final EffectExecutor effectExecutor;

    public SchedulerWiring(Writer writer, Set<String> schedulerNames, InstantSource clock, MeterRegistry registry) {
        this.writer = writer;
        this.schedulerNames = schedulerNames;
        this.prometheusMetrics = new PrometheusMetrics(registry);
        this.effectExecutor = new EffectExecutor(
                writer,
                new PodBinder(writer, changeQueue, prometheusMetrics, clock),
                new PodEvictor(writer, changeQueue, prometheusMetrics, clock),
                changeQueue,
                prometheusMetrics,
                clock);
    }

    public WatchListener<Pod> pods() {
        return listener(pod -> PodFacts.of(pod, schedulerNames), pod -> {
            writer.cancel(pod.uid());
            writer.cancel(PodBinder.key(pod));
            return new Change.PodDeleted(pod.uid());
        });
    }

    /** A group's status that has not been sent goes with the group. */
    public WatchListener<PodGroup> groups() {
        return listener(WatchedKinds.GROUPS.changed(), group -> {
            writer.cancel(group.uid());
            return WatchedKinds.GROUPS.gone().apply(group);
        });
    }

    /** Reduces each object to facts, at once and on the watch's own thread. */
    public <T extends HasMetadata> WatchListener<T> listener(
            Function<T, Change> changed, Function<ObjectRef, Change> gone) {
        return WatchListener.of(
                object -> changeQueue.put(object.getMetadata().getUid(), changed.apply(object)),
                ref -> changeQueue.remove(ref.uid(), gone.apply(ref)));
    }

    public ChangeQueue inbox() {
        return changeQueue;
    }

    public void carryOut(List<Effect> effects) {
        effectExecutor.execute(effects);
    }

    PrometheusMetrics metrics() {
        return prometheusMetrics;
    }
}
