package io.merapi.scheduler.queueing;

import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that decides whether a gang can be placed. Gangs with equal signatures share a {@link PendingBucket}, and are
 * judged once.
 *
 * @param urgent whether the gangs go before all others: they are partly bound, or are to be {@link
 *     GangQueueingState#retryFirst retried first}
 * @param minResources what the gangs need in order to be enqueued, or null once they are
 * @param switchableGpus the other kinds of GPU that the gangs could be given now
 * @param parts what features add. A feature adds nothing where it could make no difference, so that more gangs share a
 *     bucket
 */
public record SchedulingSignature(
        QueueInfo queue,
        GangRequest request,
        boolean urgent,
        @Nullable ResourceVector minResources,
        SwitchableGpuPods switchableGpus,
        List<Part> parts) {
    /** What one feature needs to tell gangs apart. It must be a value, such as a record. */
    public interface Part {}

    public <T extends Part> @Nullable T part(Class<T> type) {
        for (int position = 0; position < parts.size(); position++) {
            if (type.isInstance(parts.get(position))) {
                return type.cast(parts.get(position));
            }
        }
        return null;
    }

    SchedulingSignature withRequest(GangRequest other) {
        return new SchedulingSignature(queue, other, urgent, minResources, switchableGpus, parts);
    }
}
