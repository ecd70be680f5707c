package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Backoff;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Undoes what the cache assumed of a pod whose bind, claim, eviction or condition could not be written, and sets when
 * to try again.
 */
public final class PodWriteFailureHandler {
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));

    private final PodCache pods;
    private final GangCache gangs;
    private final AssignmentLedger assignments;

    PodWriteFailureHandler(PodCache pods, GangCache gangs, AssignmentLedger assignments) {
        this.pods = pods;
        this.gangs = gangs;
        this.assignments = assignments;
    }

    /**
     * Releases the assignment of a pod that cannot be bound there after all. The pod backs off, as after a failed bind.
     */
    public void backOff(PodInfo pod, String cause, Instant now) {
        Gang gang = requireNonNull(pod.gang);
        pod.bindFailure = next(pod.bindFailure, cause, now);
        gang.pods().move(pod, PodStage.BACKOFF_ASSIGNED);
        gang.hold().unassign(pod);
        gangs.markDirty(gang);
    }

    void bindFailed(String uid, String cause, Instant now) {
        pods.withGang(uid, (pod, gang) -> {
            if (pod.stage == PodStage.ASSUMED) {
                pod.bindFailure = next(pod.bindFailure, cause, now);
                Assignment assignment = requireNonNull(pod.assignment);
                assignments.setHeld(assignment, true);
                if (assignment.hasVgpus()) {
                    pods.pendingVgpus().bindFailed();
                }
                gang.pods().move(pod, PodStage.BACKOFF_ASSIGNED);
                gangs.releaseHolds(NodeHolders.thatNoLongerFit(assignment.node()));
                if (!gang.name().equals(pod.facts.group())) {
                    // Its group-name annotation was edited while the bind was in flight, so it belongs to another gang
                    // now.
                    pods.update(pod.facts, now);
                }
            }
        });
    }

    void claimWriteFailed(String uid, String cause, Instant now) {
        pods.withGang(uid, (pod, _) -> {
            if (pod.stage == PodStage.ASSIGNED) {
                backOff(pod, cause, now);
            }
        });
    }

    void evictionFailed(String uid, Instant now) {
        pods.withGang(uid, (pod, _) -> {
            pod.evictionFailure = next(pod.evictionFailure, "", now);
            pods.reprieve(pod, now);
        });
    }

    void conditionWriteFailed(String uid, Instant now) {
        pods.withGang(uid, (pod, gang) -> {
            if (PodStage.UNPLACED.contains(pod.stage)) {
                pod.statusWrites().failed(now);
                gang.pods().unreported().add(pod);
            }
        });
    }

    private static PodInfo.WriteFailure next(PodInfo.@Nullable WriteFailure last, String cause, Instant now) {
        int count = last == null ? 1 : last.count() + 1;
        return new PodInfo.WriteFailure(cause, count, now.plus(BACKOFF.after(count)));
    }
}
