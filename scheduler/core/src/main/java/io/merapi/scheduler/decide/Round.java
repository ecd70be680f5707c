package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.plan.Effect;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one decision accumulates. */
public final class Round {
    private final Instant now;
    private final Agenda agenda;
    private final List<Effect> effects = new ArrayList<>();
    private final Set<Gang> reviewed = new LinkedHashSet<>();

    private final Set<Gang> unseated = new HashSet<>();
    private final Set<Gang> granted = new HashSet<>();
    private final Set<Gang> moved = new HashSet<>();
    private @Nullable Instant wakeAt;

    public Round(Instant now, Agenda agenda) {
        this.now = now;
        this.agenda = agenda;
    }

    public Instant now() {
        return now;
    }

    public void add(Effect effect) {
        effects.add(effect);
    }

    void evict(Gang gang, List<Member> pods, String message, boolean forAnother) {
        add(new Effect.Evict(
                pods.stream().map(Member::ref).toList(),
                gang.key(),
                gang.facts() == null ? null : gang.facts().ref(),
                message,
                forAnother));
    }

    public List<Effect> effects() {
        return effects;
    }

    /** The gangs whose status may have changed. */
    public Set<Gang> reviewed() {
        return reviewed;
    }

    /** Whether that time has come. If not, the gang is looked at again then. */
    public boolean isDue(Instant time, Gang gang) {
        if (time.isAfter(now)) {
            agenda.remind(gang, time);
            return false;
        }
        return true;
    }

    /** Asks for a decision at that time. Unlike a gang's reminder it lasts only until the next decision, which must ask again. */
    public void wakeBy(Instant time) {
        if (time.isAfter(now) && (wakeAt == null || time.isBefore(wakeAt))) {
            wakeAt = time;
        }
    }

    public @Nullable Instant wakeAt() {
        return wakeAt;
    }

    /** True the first time that a gang's seats are found wanting in this decision. */
    boolean isFirstSetback(Gang gang) {
        return unseated.add(gang);
    }

    /** A gang gets one new reservation in a decision, so that one which it cannot keep is not made again and again. */
    void granted(Gang gang) {
        granted.add(gang);
    }

    boolean wasGranted(Gang gang) {
        return granted.contains(gang);
    }

    /** True the first time that a preemptor leaves its seats for free room in this decision. */
    boolean isFirstMove(Gang gang) {
        return moved.add(gang);
    }

    /** Reviewing and reporting ask anew for the reminders that the gang still needs. */
    void begin(Gang gang) {
        agenda.forget(gang);
        reviewed.add(gang);
    }
}
