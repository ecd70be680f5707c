package io.merapi.scheduler.cycle;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.UnresolvableFitExplainer;
import io.merapi.scheduler.queueing.PendingBucket;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a gang's waiting pods count for the fair shares. They do not if the gang could not use a share,
 * because it waits for its own user or its queue's job limit, or would not start on an empty cluster. Its queue's share would be missing from the
 * other queues, which could then not reclaim theirs.
 *
 * @param dependsOnLayout is given each gang that must be asked about again when nodes or queues change
 */
record DemandFilter(
        ClusterCache cache, Placer placer, UnresolvableFitExplainer fitErrors, Consumer<Gang> dependsOnLayout) {
    private static final class LastAnswer implements FeatureStates.State {
        boolean counts = true;
    }

    private static final class LastFit implements FeatureStates.State {
        long layoutVersion = -1;
        boolean impossible;
    }

    boolean counts(Gang gang, @Nullable PendingBucket bucket) {
        boolean counts = bucket == null
                || !(bucket.waitsForItsUser()
                        || bucket.waitsFor(WaitReason.Code.QUEUE_AT_JOB_LIMIT)
                        || canNeverStart(gang, bucket));
        LastAnswer last = gang.featureStates().get(LastAnswer.class, LastAnswer::new);
        if (last.counts != counts) {
            last.counts = counts;
            cache.events().record(ClusterEvent.DEMAND_CHANGED);
        }
        return counts;
    }

    /** The bucket's reason may be older than a new node, for which the gang must compete with its share. */
    private boolean canNeverStart(Gang gang, PendingBucket bucket) {
        if (!bucket.isUnresolvable() || bucket.waitsFor(WaitReason.Code.EXCEEDS_QUEUE_CAPABILITY)) {
            return bucket.isUnresolvable();
        }
        dependsOnLayout.accept(gang);
        LastFit fit = bucket.featureStates().get(LastFit.class, LastFit::new);
        if (fit.layoutVersion != cache.layoutVersion()) {
            fit.layoutVersion = cache.layoutVersion();
            fit.impossible = fitErrors.of(placer.attempt(
                            bucket.signature().queue(), bucket.signature().request()))
                    != null;
        }
        return fit.impossible;
    }
}
