package io.merapi.scheduler.service;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.WatchListener;
import io.merapi.client.Writer;
import io.merapi.scheduler.Feeds;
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
public final class Exchange {

    private final Writer writer;
    private final Set<String> schedulerNames;
    private final Inbox inbox = new Inbox();
    private final Metrics metrics;
    private final Dispatcher dispatcher;

    public Exchange(Writer writer, Set<String> schedulerNames, InstantSource clock, MeterRegistry registry) {
        this.writer = writer;
        this.schedulerNames = schedulerNames;
        this.metrics = new Metrics(registry);
        this.dispatcher = new Dispatcher(
                writer,
                new Binder(writer, inbox, metrics, clock),
                new Evictor(writer, inbox, metrics, clock),
                inbox,
                metrics,
                clock);
    }

    public WatchListener<Pod> pods() {
        return listener(pod -> PodFacts.of(pod, schedulerNames), pod -> {
            writer.cancel(pod.uid());
            writer.cancel(Binder.key(pod));
            return new Change.PodGone(pod.uid());
        });
    }

    /** A group's status that has not been sent goes with the group. */
    public WatchListener<PodGroup> groups() {
        return listener(Feeds.GROUPS.changed(), group -> {
            writer.cancel(group.uid());
            return Feeds.GROUPS.gone().apply(group);
        });
    }

    /** Reduces each object to facts, at once and on the watch's own thread. */
    public <T extends HasMetadata> WatchListener<T> listener(
            Function<T, Change> changed, Function<ObjectRef, Change> gone) {
        return WatchListener.of(
                object -> inbox.put(object.getMetadata().getUid(), changed.apply(object)),
                ref -> inbox.remove(ref.uid(), gone.apply(ref)));
    }

    public Inbox inbox() {
        return inbox;
    }

    public void carryOut(List<Effect> effects) {
        dispatcher.carryOut(effects);
    }

    Metrics metrics() {
        return metrics;
    }
}
