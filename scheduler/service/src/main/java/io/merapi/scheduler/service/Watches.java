package io.merapi.scheduler.service;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.scheduler.WatchedKinds;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.Feed;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Runs a watch for each kind that the scheduler follows. */
final class Watches {

    private final ApiServerClient server;
    private final SchedulerWiring wiring;
    private final List<Watch<?>> watches = new CopyOnWriteArrayList<>();

    Watches(ApiServerClient server, SchedulerWiring wiring) {
        this.server = server;
        this.wiring = wiring;
    }

    void start() {
        watches.add(Watch.pods(server, wiring.pods()));
        watches.add(Watch.start(server, PodGroup.class, wiring.groups()));
        watches.add(Watch.metadata(
                server, Namespace.class, wiring.listener(WatchedKinds::labelled, WatchedKinds.NAMESPACES.gone())));
        WatchedKinds.REQUIRED.forEach(this::watch);
        WatchedKinds.OPTIONAL.forEach(this::watchIfServed);
    }

    void stop() {
        watches.forEach(Watch::close);
    }

    /** Deciding before every kind is complete would take a missing node or pod for an absent one. */
    void awaitFirstLists() throws InterruptedException {
        for (Watch<?> watch : watches) {
            watch.awaitSynced();
        }
    }

    private <T extends HasMetadata> void watch(Feed<T, Change> feed) {
        watches.add(Watch.start(server, feed.kind(), wiring.listener(feed.changed(), feed.gone())));
    }

    private <T extends HasMetadata> void watchIfServed(Feed<T, Change> feed) {
        watches.add(Watch.optional(server, feed.kind(), wiring.listener(feed.changed(), feed.gone())));
    }
}
