package io.merapi.controller.wiring.write;

import io.merapi.client.transport.Reply;
import io.merapi.controller.core.write.WriteOutcome;

/** Classifies the API server's replies as the {@link WriteOutcome}s that planners understand. */
public final class WriteOutcomes {
    private WriteOutcomes() {}

    public static WriteOutcome ofCreation(Reply reply) {
        if (reply.ok()) {
            return WriteOutcome.ACCEPTED;
        }
        if (reply.conflict()) {
            // A creation also gets a 409 when it loses a race to update a ResourceQuota's usage.
            boolean exists = reply.reason().equals("AlreadyExists");
            return new WriteOutcome(exists ? WriteOutcome.Kind.EXISTS : WriteOutcome.Kind.FAILED, reply.message());
        }
        return failure(reply);
    }

    /** For an update or a deletion. */
    public static WriteOutcome ofChange(Reply reply) {
        if (reply.ok()) {
            return WriteOutcome.ACCEPTED;
        }
        return reply.conflict() || reply.notFound() ? new WriteOutcome(WriteOutcome.Kind.STALE, "") : failure(reply);
    }

    /**
     * A patch that leaves the resourceVersion as it was changed nothing. No watch event will follow, so it counts as
     * refused.
     */
    public static WriteOutcome ofPatch(Reply reply, String version) {
        return reply.ok() && reply.version().equals(version)
                ? new WriteOutcome(
                        WriteOutcome.Kind.REFUSED, "the API server dropped the change; the CRD may be out of date")
                : ofChange(reply);
    }

    /** For a read. It is accepted only if the object with that UID exists and is not being deleted. */
    public static WriteOutcome ofConfirmation(Reply reply, String uid) {
        return reply.ok() && !reply.showsLiveObject(uid)
                ? new WriteOutcome(WriteOutcome.Kind.STALE, "")
                : ofChange(reply);
    }

    private static WriteOutcome failure(Reply reply) {
        return new WriteOutcome(
                reply.transientFailure() ? WriteOutcome.Kind.FAILED : WriteOutcome.Kind.REFUSED, reply.message());
    }
}
