package io.merapi.scheduler.cycle;

import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import java.util.List;

/** Calls the features' hooks, in the order in which the features are listed. */
final class EventDispatcher {
    private record Registration(ClusterEventCounters.Subscription subscription, Runnable handler) {}

    private final List<RequeueHooks> features;
    private final List<Registration> registrations;

    EventDispatcher(ClusterEventCounters events, List<RequeueHooks> features) {
        this.features = features;
        this.registrations = features.stream()
                .flatMap(requeueHooks -> requeueHooks.eventHandlers().stream())
                .map(each -> new Registration(events.subscribe(each.events()), each.handler()))
                .toList();
    }

    /** Runs each handler whose events have occurred since it last ran. */
    void dispatch(CurrentCycle cycle) {
        for (RequeueHooks requeueHooks : features) {
            requeueHooks.beforeEvents(cycle);
        }
        for (Registration registration : registrations) {
            if (registration.subscription().take()) {
                registration.handler().run();
            }
        }
    }

    void requeue(CurrentCycle cycle) {
        for (RequeueHooks requeueHooks : features) {
            requeueHooks.requeue(cycle);
        }
    }

    void cycleEnded(CurrentCycle cycle) {
        for (RequeueHooks requeueHooks : features) {
            requeueHooks.cycleEnded(cycle);
        }
    }
}
