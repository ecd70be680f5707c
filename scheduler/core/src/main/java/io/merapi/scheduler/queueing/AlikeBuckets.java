package io.merapi.scheduler.queueing;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The buckets of one queue that wait for the same capacity for the same reason. Each user has buckets of their own, so a
 * scan that looks at one bucket of each such group does not grow with the users.
 */
public final class AlikeBuckets {
    record Key(QueueInfo queue, WaitReason.Code reason, ResourceVector requested, List<Pool> pools) {
        /** Null unless the bucket waits for capacity. */
        static @Nullable Key of(PendingBucket bucket) {
            WaitReason reason = bucket.waitReason();
            return reason == null || !reason.code().isForCapacity()
                    ? null
                    : new Key(bucket.signature().queue(), reason.code(), bucket.requested(), bucket.pools());
        }
    }

    final Key key;
    private final SequencedSet<PendingBucket> buckets = new LinkedHashSet<>();
    private int gangs;

    AlikeBuckets(Key key) {
        this.key = key;
    }

    /** The bucket's gangs must not change until it is removed. */
    void add(PendingBucket bucket) {
        buckets.add(bucket);
        gangs += bucket.gangs().size();
    }

    void remove(PendingBucket bucket) {
        buckets.remove(bucket);
        gangs -= bucket.gangs().size();
    }

    public PendingBucket any() {
        return buckets.getFirst();
    }

    public Stream<PendingBucket> stream() {
        return buckets.stream();
    }

    public int gangs() {
        return gangs;
    }
}
