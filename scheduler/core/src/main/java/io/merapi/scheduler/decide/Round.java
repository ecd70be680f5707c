package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.plan.Effect;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What one decision accumulates. */
public final class Round {
    private final Instant now;
    private final Agenda agenda;
    private final List<Effect> effects = new ArrayList<>();
    private final Set<Gang> reviewed = new LinkedHashSet<>();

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

    /** Reviewing and reporting ask anew for the reminders that the gang still needs. */
    void begin(Gang gang) {
        agenda.forget(gang);
        reviewed.add(gang);
    }
}
