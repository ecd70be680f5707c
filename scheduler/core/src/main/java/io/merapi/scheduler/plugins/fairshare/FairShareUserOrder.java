package io.merapi.scheduler.plugins.fairshare;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.PastUseSettings;
import io.merapi.scheduler.framework.UserOrderPlugin;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.usage.DecayedUse;
import java.time.Duration;
import java.util.OptionalInt;

/** Compares the users of a queue by GPUs for gangs that need GPUs, and by CPU for others, unless a resource is configured. */
record FairShareUserOrder(ClusterCache cache, PastUseSettings settings) implements UserOrderPlugin {
    @Override
    public OptionalInt resourceFor(QueueInfo queue, boolean wantsGpus) {
        if (!settings.appliesTo(queue.name())) {
            return OptionalInt.empty();
        }
        return OptionalInt.of(settings.resourceForUsersOf(queue.name())
                .map(cache.resources()::position)
                .orElse(wantsGpus ? ResourceIndex.ANY_GPU : ResourceIndex.CPU));
    }

    @Override
    public double pastUse(QueueInfo queue, String user, int resource) {
        boolean ownPools = leavesOutGpuJobs(queue, resource)
                && cache.nodes().pools().stream()
                        .anyMatch(pool -> !cache.resources().hasGpus(pool.allocatable()));
        return cache.usage()
                .ofUser(queue.name(), user)
                .at(ownPools ? DecayedUse.CPU_WITHOUT_GPUS : resource, cache.now());
    }

    @Override
    public long presentUse(QueueInfo queue, String user, int resource) {
        return leavesOutGpuJobs(queue, resource)
                ? cache.users().cpuWithoutGpus(queue, user)
                : cache.users().usedIn(queue, user).get(resource);
    }

    /** The CPUs that come with a user's GPUs are not held against that user's other jobs. */
    private boolean leavesOutGpuJobs(QueueInfo queue, int resource) {
        return resource == ResourceIndex.CPU
                && settings.resourceForUsersOf(queue.name()).isEmpty();
    }

    @Override
    public Duration halfLife() {
        return settings.halfLife();
    }

    @Override
    public boolean gatesEnqueue() {
        return settings.enqueueGate();
    }
}
