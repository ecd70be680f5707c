package io.merapi.scheduler.service;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.ApiServer;
import io.merapi.client.Watch;
import io.merapi.scheduler.Feeds;
import io.merapi.scheduler.claims.Feed;
import io.merapi.scheduler.facts.Change;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Runs a watch for each kind that the scheduler follows. */
final class Watches {

    private final ApiServer server;
    private final Exchange exchange;
    private final List<Watch<?>> watches = new CopyOnWriteArrayList<>();

    Watches(ApiServer server, Exchange exchange) {
        this.server = server;
        this.exchange = exchange;
    }

    void start() {
        watches.add(Watch.pods(server, exchange.pods()));
        watches.add(Watch.start(server, PodGroup.class, exchange.groups()));
        watches.add(
                Watch.metadata(server, Namespace.class, exchange.listener(Feeds::labelled, Feeds.NAMESPACES.gone())));
        Feeds.REQUIRED.forEach(this::watch);
        Feeds.OPTIONAL.forEach(this::watchIfServed);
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
        watches.add(Watch.start(server, feed.kind(), exchange.listener(feed.changed(), feed.gone())));
    }

    private <T extends HasMetadata> void watchIfServed(Feed<T, Change> feed) {
        watches.add(Watch.optional(server, feed.kind(), exchange.listener(feed.changed(), feed.gone())));
    }
}
