package io.merapi.scheduler.cycle;

import io.merapi.scheduler.cache.ClusterEvents;
import io.merapi.scheduler.feature.CycleState;
import io.merapi.scheduler.feature.Feature;
import java.util.List;

/** Calls the features' hooks, in the order in which the features are listed. */
final class EventDispatcher {
    private record Registration(ClusterEvents.Subscription subscription, Runnable handler) {}

    private final List<Feature> features;
    private final List<Registration> registrations;

    EventDispatcher(ClusterEvents events, List<Feature> features) {
        this.features = features;
        this.registrations = features.stream()
                .flatMap(feature -> feature.eventHandlers().stream())
                .map(each -> new Registration(events.subscribe(each.events()), each.handler()))
                .toList();
    }

    /** Runs each handler whose events have occurred since it last ran. */
    void dispatch(CycleState cycle) {
        for (Feature feature : features) {
            feature.beforeEvents(cycle);
        }
        for (Registration registration : registrations) {
            if (registration.subscription().take()) {
                registration.handler().run();
            }
        }
    }

    void requeue(CycleState cycle) {
        for (Feature feature : features) {
            feature.requeue(cycle);
        }
    }

    void cycleEnded(CycleState cycle) {
        for (Feature feature : features) {
            feature.cycleEnded(cycle);
        }
    }
}
