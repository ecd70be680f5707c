package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;

/** What each queue deserves by its weight, at one moment. */
public interface DeservedShares {
    /** The queue's share of the pools' CPU, memory and other resources that are not GPUs, and of the units of its shared cards. */
    ResourceVector of(QueueInfo queue, List<Pool> pools);

    /** The use to compare with {@link #of}. Like that, it includes the pools that are divided as one with these. */
    ResourceVector usedBy(QueueInfo queue, List<Pool> pools);

    /**
     * The queue's share of the GPUs of all vendors and pools together, in the unit of {@code ResourceIndex.ANY_GPU}.
     */
    long gpus(QueueInfo queue);

    /**
     * The part of the queue's GPU share that lies in this pool. It is less than the queue uses there only if the queue
     * is above its share, or other queues can get their GPUs nowhere else.
     */
    long gpus(QueueInfo queue, Pool pool);
}
