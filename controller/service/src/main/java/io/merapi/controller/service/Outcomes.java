package io.merapi.controller.service;

import io.merapi.client.transport.Reply;
import io.merapi.controller.core.write.WriteOutcome;

/** Reads the API server's replies in the planners' terms. */
final class Outcomes {
    private Outcomes() {}

    static WriteOutcome ofCreation(Reply reply) {
        if (reply.ok()) {
            return WriteOutcome.ACCEPTED;
        }
        if (reply.conflict()) {
            // The other conflict is a lost race to charge a ResourceQuota.
            boolean exists = reply.reason().equals("AlreadyExists");
            return new WriteOutcome(exists ? WriteOutcome.Kind.EXISTS : WriteOutcome.Kind.FAILED, reply.message());
        }
        return failure(reply);
    }

    static WriteOutcome ofChange(Reply reply) {
        if (reply.ok()) {
            return WriteOutcome.ACCEPTED;
        }
        return reply.conflict() || reply.notFound() ? new WriteOutcome(WriteOutcome.Kind.STALE, "") : failure(reply);
    }

    /** A patch that leaves the version as it was did nothing, and no watch will ever show it. */
    static WriteOutcome ofPatch(Reply reply, String version) {
        return reply.ok() && reply.version().equals(version)
                ? new WriteOutcome(
                        WriteOutcome.Kind.REFUSED, "the API server dropped the change; the CRD may be out of date")
                : ofChange(reply);
    }

    /** Accepted only if that very object exists and is not being deleted. */
    static WriteOutcome ofConfirmation(Reply reply, String uid) {
        return reply.ok() && !reply.showsLiveObject(uid)
                ? new WriteOutcome(WriteOutcome.Kind.STALE, "")
                : ofChange(reply);
    }

    private static WriteOutcome failure(Reply reply) {
        return new WriteOutcome(
                reply.transientFailure() ? WriteOutcome.Kind.FAILED : WriteOutcome.Kind.REFUSED, reply.message());
    }
}
