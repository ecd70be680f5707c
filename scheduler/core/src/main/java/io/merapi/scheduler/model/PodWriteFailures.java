package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Backoff;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Takes back what the model assumed of a pod whose bind, claim, eviction or condition could not be written, and sets when to try again. */
public final class PodWriteFailures {
    private static final Backoff REFUSALS = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));

    private final Pods pods;
    private final Gangs gangs;
    private final Seats seats;

    PodWriteFailures(Pods pods, Gangs gangs, Seats seats) {
        this.pods = pods;
        this.gangs = gangs;
        this.seats = seats;
    }

    /** A seated pod cannot have its volumes or devices there. It rests, as after a refused bind. */
    public void refuse(Member pod, String cause, Instant now) {
        Gang gang = requireNonNull(pod.gang);
        pod.refusal = next(pod.refusal, cause, now);
        gang.roster().move(pod, Stage.REFUSED_SEATED);
        gang.hold().unseat(pod);
        gangs.touch(gang);
    }

    void bindRefused(String uid, String cause, Instant now) {
        pods.withGang(uid, (pod, gang) -> {
            if (pod.stage == Stage.ASSUMED) {
                pod.refusal = next(pod.refusal, cause, now);
                Seat seat = requireNonNull(pod.seat);
                seats.setHeld(seat, true);
                gang.roster().move(pod, Stage.REFUSED_SEATED);
                gangs.releaseHolds(seats.crowdedOut(seat.node()));
                if (!gang.name().equals(pod.facts.group())) {
                    // Its group-name was edited while the bind was on the way.
                    pods.update(pod.facts, now);
                }
            }
        });
    }

    void claimRefused(String uid, String cause, Instant now) {
        pods.withGang(uid, (pod, _) -> {
            if (pod.stage == Stage.SEATED) {
                refuse(pod, cause, now);
            }
        });
    }

    void evictionFailed(String uid, Instant now) {
        pods.withGang(uid, (pod, _) -> {
            pod.failedEviction = next(pod.failedEviction, "", now);
            pods.reprieve(pod, now);
        });
    }

    void podReportFailed(String uid, Instant now) {
        pods.withGang(uid, (pod, gang) -> {
            if (Stage.UNPLACED.contains(pod.stage)) {
                pod.reported().failed(now);
                gang.roster().unreported().add(pod);
            }
        });
    }

    private static Member.Refusal next(Member.@Nullable Refusal last, String cause, Instant now) {
        int count = last == null ? 1 : last.count() + 1;
        return new Member.Refusal(cause, count, now.plus(REFUSALS.after(count)));
    }
}
