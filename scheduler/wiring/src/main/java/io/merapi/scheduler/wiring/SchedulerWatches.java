package io.merapi.scheduler.wiring;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.usage.UsageRecord;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.client.watch.ReducingListener;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.WatchedKinds;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.WatchedKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lists the watches of the scheduler. Each reduces an object to a {@link Change} on its own thread, and queues that.
 */
final class SchedulerWatches {
    private final ChangeQueue changeQueue;
    private final Writer writer;

    SchedulerWatches(ChangeQueue changeQueue, Writer writer) {
        this.changeQueue = changeQueue;
        this.writer = writer;
    }

    List<WatchSpec<?>> all(Set<String> schedulerNames) {
        var watches = new ArrayList<WatchSpec<?>>();
        watches.add(WatchSpec.pods(new ChangeQueueListener<>(
                changeQueue,
                pod -> pod.metadata().uid(),
                (PartialPod pod) -> PodFacts.of(pod, schedulerNames),
                this::podDeleted)));
        watches.add(WatchSpec.of(PodGroup.class, listener(WatchedKinds.GROUPS.onChange(), this::podGroupDeleted)));
        watches.add(WatchSpec.metadata(
                Namespace.class, listener(WatchedKinds::labelled, WatchedKinds.NAMESPACES.onDeletion())));
        WatchedKinds.REQUIRED.forEach(kind -> watches.add(watch(kind)));
        WatchedKinds.OPTIONAL.forEach(kind -> watches.add(optionalWatch(kind)));
        return List.copyOf(watches);
    }

    /** Drops the pod's condition and its Binding if they have not been sent yet. */
    private Change podDeleted(ObjectRef pod) {
        writer.cancel(pod.uid());
        writer.cancel(PodBinder.key(pod));
        return new Change.PodDeleted(pod.uid());
    }

    /** Drops the group's status if it has not been sent yet. */
    private Change podGroupDeleted(ObjectRef group) {
        writer.cancel(group.uid());
        return WatchedKinds.GROUPS.onDeletion().apply(group);
    }

    private <T extends HasMetadata> WatchSpec<T> watch(WatchedKind<T, Change> kind) {
        return WatchSpec.of(kind.kind(), listener(kind.onChange(), kind.onDeletion()));
    }

    private <T extends HasMetadata> WatchSpec<T> optionalWatch(WatchedKind<T, Change> kind) {
        WatchSpec<T> spec = WatchSpec.optional(kind.kind(), new OptionalKindListener<>(changeQueue, kind));
        return kind.kind() == UsageRecord.class
                ? spec.listingOnlyMetadataIfLabelled(UsageRecordName.FINAL_LABEL)
                : spec;
    }

    private <T extends HasMetadata> WatchListener<T> listener(
            Function<T, Change> onChange, Function<ObjectRef, Change> onDeletion) {
        return new ChangeQueueListener<>(
                changeQueue, object -> object.getMetadata().getUid(), onChange, onDeletion);
    }

    /** Puts each event of one watch in the change queue. */
    private record ChangeQueueListener<T>(
            ChangeQueue changeQueue,
            Function<T, String> uidOf,
            Function<T, Change> onChange,
            Function<ObjectRef, Change> onDeletion)
            implements ReducingListener<T, Change> {
        @Override
        public Change reduce(T object) {
            return onChange.apply(object);
        }

        @Override
        public void changed(T object) {
            changed(uidOf.apply(object), reduce(object));
        }

        @Override
        public void changed(String uid, Change facts) {
            changeQueue.put(uid, facts);
        }

        @Override
        public void deleted(ObjectRef ref, @Nullable T last) {
            changeQueue.remove(ref.uid(), onDeletion.apply(ref));
        }
    }
}
