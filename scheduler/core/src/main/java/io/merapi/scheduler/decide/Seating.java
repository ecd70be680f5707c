package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Forecast;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Gangs;
import io.merapi.scheduler.model.Hold;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plan.Effect;
import java.time.Instant;
import java.util.Set;

/** Turns a gang's hold into binds once its minimum is seated, and gives back whatever is held without cause. */
final class Seating {
    /** A pod that has been refused more often than this no longer keeps its seat between tries. */
    private static final int REFUSALS_WITH_SEAT = 6;

    private final Placer placer;

    private final Gangs gangs;

    Seating(Placer placer, Gangs gangs) {
        this.placer = placer;
        this.gangs = gangs;
    }

    void update(Gang gang, Round round) {
        Hold hold = gang.hold();
        followForecast(gang, round);
        for (Member pod : gang.roster().in(Set.of(Stage.REFUSED, Stage.REFUSED_SEATED))) {
            Member.Refusal refusal = requireNonNull(pod.refusal());
            if (pod.stage() == Stage.REFUSED_SEATED && (!gang.isPartial() || refusal.count() > REFUSALS_WITH_SEAT)) {
                hold.unseat(pod);
            }
            if (round.isDue(refusal.retryAt(), gang)) {
                hold.retry(pod);
            }
        }
        if (hold.isEmpty()) {
            return;
        }
        if (gang.missing(Stage.PLACED_OR_SEATED).isMet()) {
            for (Member pod : gang.roster().in(Stage.SEATED)) {
                round.add(new Effect.Bind(
                        pod.ref(), gang.key(), hold.assume(pod), pod.facts().created()));
                gang.progress().lastBoundAt = round.now();
            }
        } else if (!gang.unseated().isMet()) {
            hold.release();
        }
    }

    private void followForecast(Gang gang, Round round) {
        Forecast forecast = gang.forecast();
        if (gang.progress().admitted) {
            forecast.start(round.now());
        }
        if (gang.hold().openSeats() > 0 && !gang.hold().seatNewcomers(placer::suits)) {
            // The first surprise is learnt from. After a second, the forecast is of no use.
            gang.hold().release();
            if (gang.progress().mispredicted) {
                forecast.end();
            }
            gang.progress().mispredicted = true;
        }
        Instant deadline = forecast.deadline();
        if (deadline != null
                && (forecast.outstanding().isEmpty()
                        || (gang.hold().openSeats() > 0 && gangs.isStalled(gang.namespace())))) {
            forecast.end();
        } else if (deadline != null && round.isDue(deadline, gang)) {
            forecast.end();
            gangs.stall(gang);
        }
        if (gang.hold().openSeats() > 0) {
            gang.hold().keepOpenOnly(forecast.outstanding());
        }
    }
}
