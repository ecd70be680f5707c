package io.merapi.scheduler.prebind.volumes;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimUsage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The volumes that are set aside for a pod that has a node and is not bound yet. */
final class AssumedVolumes implements AssumedClaims {
    private final NodeFacts node;
    private final List<AssumedPodClaim> claims;
    private final ClaimUsage usage;
    private final StorageObjectCache storage;
    private final Consumer<AssumedBinding> forget;

    AssumedVolumes(
            NodeFacts node,
            List<AssumedPodClaim> claims,
            ClaimUsage usage,
            StorageObjectCache storage,
            Consumer<AssumedBinding> forget) {
        this.node = node;
        this.claims = claims;
        this.usage = usage;
        this.storage = storage;
        this.forget = forget;
    }

    @Override
    public AssumedClaims.PreBindStatus preBindStatus(ObjectRef pod) {
        var writes = new ArrayList<ClaimWrite>();
        var awaited = new ArrayList<String>();
        for (AssumedPodClaim podClaim : claims) {
            switch (podClaim.preBindStatus(node, storage)) {
                case Lost lost -> {
                    return lost;
                }
                case Pending pending -> {
                    writes.addAll(pending.writes());
                    awaited.add(pending.awaited());
                }
                case Ready _ -> {}
            }
        }
        return awaited.isEmpty() ? new Ready() : new Pending(List.copyOf(writes), String.join(", and ", awaited));
    }

    /**
     * The pod leaves its bindings here already. A gang's pods are all rolled back before any is released, and the last
     * of them must see that it is the last.
     */
    @Override
    public List<ClaimWrite> rollbackWrites(ObjectRef pod) {
        return leave().stream()
                .flatMap(binding -> binding.rollbackWrites(storage).stream())
                .toList();
    }

    @Override
    public void release() {
        leave();
        usage.release();
    }

    /** Returns the bindings that no pod uses any more. */
    private List<AssumedBinding> leave() {
        var ended = new ArrayList<AssumedBinding>();
        for (AssumedPodClaim podClaim : claims) {
            if (podClaim.user() != null && podClaim.user().leave()) {
                forget.accept(podClaim.user().binding());
                ended.add(podClaim.user().binding());
            }
        }
        return ended;
    }
}
