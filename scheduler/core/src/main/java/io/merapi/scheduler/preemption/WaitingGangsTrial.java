package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.enqueue.SchedulabilityCheck;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Trial;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds out whether other waiting pods would use the capacity that a plan frees beyond the preemptor's needs. Capacity
 * that they would use is not idle.
 */
record WaitingGangsTrial(
        ClusterCache cache,
        Framework framework,
        Placer placer,
        SchedulingQueue schedulingQueue,
        SchedulabilityCheck schedulability) {
    /** Bounds the work of one measurement. What has not been filled by then counts as idle. */
    private static final int MAX_TRIES = 1_024;

    /**
     * Places waiting pods until the eviction is no longer wasteful, and takes them out again. The victims must be out
     * of the cache, and the preemptor's request in it. Returns the number of placements that it tried.
     */
    int fill(Preemptor preemptor, EvictionWaste waste) {
        try (var filling = new Filling(waste)) {
            filling.countStart(preemptor.queue(), preemptor.gang());
            filling.placeExtras(preemptor.queue(), preemptor.gang(), preemptor.request());
            for (PendingBucket bucket : schedulingQueue.all()) {
                if (!filling.goesOn()) {
                    break;
                }
                if (bucket.waitsForCapacity() || bucket.waitReason() == null) {
                    filling.placeGangs(bucket, preemptor.gang());
                }
            }
            return filling.tries;
        }
    }

    private final class Filling implements AutoCloseable {
        private final EvictionWaste waste;
        private final List<Trial> trials = new ArrayList<>();

        /** How many gangs have been started in each queue and below it. A queue's own count ignores trials. */
        private final Map<QueueInfo, Integer> started = new HashMap<>();

        private int tries;

        Filling(EvictionWaste waste) {
            this.waste = waste;
        }

        boolean goesOn() {
            return tries < MAX_TRIES && waste.isWasteful();
        }

        void placeGangs(PendingBucket bucket, Gang except) {
            for (JobOrderKey orderKey : bucket.gangs()) {
                if (orderKey.gang().equals(except)) {
                    continue;
                }
                tries++;
                PlacementAttempt attempt = bucket.attempt(placer, cache.nodes());
                QueueInfo queue = bucket.signature().queue();
                if (!goesOn()
                        || isAtJobLimit(queue, orderKey.gang())
                        || !schedulability.mayStart(bucket, attempt)
                        || !place(attempt, orderKey.gang())) {
                    return;
                }
                countStart(queue, orderKey.gang());
                placeExtras(queue, orderKey.gang(), bucket.signature().request());
            }
        }

        void countStart(QueueInfo queue, Gang gang) {
            if (!queue.activeGangs().contains(gang)) {
                queue.pathToRoot().forEach(each -> started.merge(each, 1, Integer::sum));
            }
        }

        private boolean isAtJobLimit(QueueInfo queue, Gang gang) {
            return !queue.activeGangs().contains(gang)
                    && queue.pathToRoot().stream().anyMatch(each -> {
                        Integer limit = each.spec().options().maxRunningJobs();
                        return limit != null && each.runningJobs() + started.getOrDefault(each, 0) >= limit;
                    });
        }

        /** Places the gang's pods beyond {@code placed}, one at a time. */
        void placeExtras(QueueInfo queue, Gang gang, GangRequest placed) {
            Map<PodSetKey, Integer> pending = gang.pendingPodSets();
            long extras = pending.values().stream().mapToLong(pods -> pods).sum()
                    - placed.minimum().total();
            if (extras > 0 && gang.topology().subGroupPolicies().isEmpty()) {
                GangRequest one = GangRequest.of(gang, GangMinimum.ONE, pending, framework);
                while (extras > 0 && goesOn() && place(placer.attempt(queue, one), gang)) {
                    extras--;
                    tries++;
                }
            }
        }

        private boolean place(PlacementAttempt attempt, Gang gang) {
            Trial trial = attempt.tryPlace(gang);
            if (trial != null) {
                trials.add(trial);
                waste.use(trial.assignments());
            }
            return trial != null;
        }

        @Override
        public void close() {
            trials.reversed().forEach(Trial::close);
        }
    }
}
