package io.merapi.controller.service;

import io.merapi.client.Reply;
import io.merapi.controller.core.Outcome;

/** Reads the API server's replies in the planners' terms. */
final class Outcomes {
    private Outcomes() {}

    static Outcome ofCreation(Reply reply) {
        if (reply.ok()) {
            return Outcome.ACCEPTED;
        }
        if (reply.conflict()) {
            // The other conflict is a lost race to charge a ResourceQuota.
            boolean exists = reply.reason().equals("AlreadyExists");
            return new Outcome(exists ? Outcome.Kind.EXISTS : Outcome.Kind.FAILED, reply.message());
        }
        return failure(reply);
    }

    static Outcome ofChange(Reply reply) {
        if (reply.ok()) {
            return Outcome.ACCEPTED;
        }
        return reply.conflict() || reply.notFound() ? new Outcome(Outcome.Kind.OVERTAKEN, "") : failure(reply);
    }

    /** A patch that leaves the version as it was did nothing, and no watch will ever show it. */
    static Outcome ofPatch(Reply reply, String version) {
        return reply.ok() && reply.version().equals(version)
                ? new Outcome(Outcome.Kind.REFUSED, "the API server dropped the change; the CRD may be out of date")
                : ofChange(reply);
    }

    /** Accepted only if that very object exists and is not being deleted. */
    static Outcome ofConfirmation(Reply reply, String uid) {
        return reply.ok() && !reply.showsAlive(uid) ? new Outcome(Outcome.Kind.OVERTAKEN, "") : ofChange(reply);
    }

    private static Outcome failure(Reply reply) {
        return new Outcome(reply.transientFailure() ? Outcome.Kind.FAILED : Outcome.Kind.REFUSED, reply.message());
    }
}
