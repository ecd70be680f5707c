package io.merapi.scheduler.wiring;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.api.ObjectRef;
import io.merapi.api.usage.UsageRecord;
import io.merapi.client.watch.ReducingListener;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.facts.dra.DraApiFacts;
import org.jspecify.annotations.Nullable;

/**
 * Puts the events of a kind that the API server may not serve in the change queue. For ResourceClaims it also says
 * whether they are served, so that a pod is not told that its claim does not exist when none can. It says the same
 * of UsageRecords, so that none is written in vain.
 */
final class OptionalKindListener<T extends HasMetadata> implements ReducingListener<T, Change> {
    private final ChangeQueue changeQueue;
    private final WatchedKind<T, Change> kind;

    /** A kind may be watched in several versions, which give one object the same UID but end separately. */
    private final String keySuffix;

    private boolean wasServed = true;

    OptionalKindListener(ChangeQueue changeQueue, WatchedKind<T, Change> kind) {
        this.changeQueue = changeQueue;
        this.kind = kind;
        this.keySuffix = " " + HasMetadata.getVersion(kind.kind());
    }

    @Override
    public Change reduce(T object) {
        return kind.onChange().apply(object);
    }

    @Override
    public void changed(T object) {
        changed(object.getMetadata().getUid(), reduce(object));
    }

    @Override
    public void changed(String uid, Change facts) {
        changeQueue.put(uid + keySuffix, facts);
    }

    @Override
    public void deleted(ObjectRef ref, @Nullable T last) {
        changeQueue.remove(ref.uid() + keySuffix, kind.onDeletion().apply(ref));
    }

    @Override
    public void served(boolean served, long askedAtNanos) {
        if (kind.kind() == ResourceClaim.class && served != wasServed) {
            changeQueue.put(DraApiFacts.API_VERSION, new Change.DevicesChanged(new DraApiFacts(served)));
        }
        if (kind.kind() == UsageRecord.class && served != wasServed) {
            changeQueue.add(new Change.UsageRecordsServed(served));
        }
        wasServed = served;
    }
}
