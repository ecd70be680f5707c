package io.merapi.scheduler.prebind;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.plan.ClaimWrite;
import java.util.List;

/** What is kept for a pod that has a node and is not bound yet. */
public interface AssumedClaims extends ClaimUsage {
    /** Follows from the objects as they were last seen, so it is asked again whenever they change. */
    PreBindStatus preBindStatus(ObjectRef pod);

    /** The writes that take back what was written for a pod that will not be bound here after all. Asked before release. */
    List<ClaimWrite> rollbackWrites(ObjectRef pod);

    sealed interface PreBindStatus {}

    record Ready() implements PreBindStatus {}

    /** The writes that are due now, perhaps none, and what is awaited, worded to follow "waiting for". */
    record Pending(List<ClaimWrite> writes, String awaited) implements PreBindStatus {}

    /** It can no longer be had on this node. */
    record Lost(String cause) implements PreBindStatus {}
}
