package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * The terminating pods whose grace periods one preemptor will cut short. Under {@code nonPreemptable: WithinShare} a
 * pod must not keep capacity beyond its queue's share by asking for a year of grace and ignoring SIGTERM.
 */
final class GracePeriodCuts {
    /** How long such a pod has to save its work once a preemptor waits for it. */
    private static final Duration GRACE = Duration.ofMinutes(10);

    private static final Duration RETRY = Duration.ofMinutes(1);
    private static final int MAX_ATTEMPTS = 5;

    private record Cut(Instant due, int attempts) {}

    private final Map<PodInfo, Cut> cuts = new LinkedHashMap<>(0);

    /** Does nothing for a pod that is not under the setting. Returns whether the pod's grace period will be cut. */
    boolean add(PodInfo pod, Instant now) {
        if (OwnerProtections.areLimited(pod)) {
            cuts.putIfAbsent(pod, new Cut(now.plus(GRACE), 0));
        }
        return covers(pod);
    }

    /** False again once the API server has ignored every attempt. */
    boolean covers(PodInfo pod) {
        Cut cut = cuts.get(pod);
        return cut != null && cut.attempts() < MAX_ATTEMPTS;
    }

    /** Sends the cuts that are due for the pods that are still awaited, and repeats each until the watch shows that it has worked. */
    void send(Gang preemptor, Set<PodInfo> awaited, CurrentCycle cycle) {
        cuts.replaceAll((pod, cut) -> {
            Instant goneBy = pod.facts().preemption().deletionDeadline();
            boolean done = !awaited.contains(pod)
                    || pod.assignment() == null
                    || !pod.assignment().isLeaving()
                    || (goneBy != null && !goneBy.isAfter(cut.due()));
            if (done || !covers(pod) || !cycle.isDue(cut.due(), preemptor) || goneBy == null) {
                return cut;
            }
            cycle.add(new Effect.EndGracePeriod(
                    pod.ref(), requireNonNull(pod.gang()).key()));
            cycle.isDue(cycle.now().plus(RETRY), preemptor);
            return new Cut(cycle.now().plus(RETRY), cut.attempts() + 1);
        });
    }
}
