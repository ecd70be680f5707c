package io.merapi.scheduler.prebind;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.plan.ClaimWrite;
import java.util.List;

/**
 * The volumes or devices that are set aside for a pod between choosing its node and binding it, as in kube-scheduler's
 * Reserve and PreBind.
 */
public interface AssumedClaims extends ClaimUsage {
    /**
     * Says what must still happen before the bind. It follows from the objects as last seen, so call it again whenever
     * they change.
     */
    PreBindStatus preBindStatus(ObjectRef pod);

    /**
     * The writes that undo those made for a pod that will not be bound here after all. Call it before {@link #release}.
     */
    List<ClaimWrite> rollbackWrites(ObjectRef pod);

    /** Whether the pod's claims let it be bound. */
    sealed interface PreBindStatus {}

    /** The pod may be bound. */
    record Ready() implements PreBindStatus {}

    /**
     * The pod must wait. {@code writes} are due now, and may be none. {@code awaited} is the rest of a sentence that
     * starts with "waiting for".
     */
    record Pending(List<ClaimWrite> writes, String awaited) implements PreBindStatus {}

    /** The pod can no longer get its claims on this node. */
    record Lost(String cause) implements PreBindStatus {}
}
