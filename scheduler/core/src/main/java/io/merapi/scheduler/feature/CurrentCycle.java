package io.merapi.scheduler.feature;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.plan.Effect;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one scheduling cycle has decided so far: its effects, and when the next cycle is due. */
public final class CurrentCycle {
    private final Instant now;
    private final GangTimers timers;
    private final List<Effect> effects = new ArrayList<>();
    private final Set<Gang> reconciled = new LinkedHashSet<>();

    private @Nullable Instant wakeAt;

    public CurrentCycle(Instant now, GangTimers timers) {
        this.now = now;
        this.timers = timers;
    }

    public Instant now() {
        return now;
    }

    public void add(Effect effect) {
        effects.add(effect);
    }

    public void evict(Gang gang, List<PodInfo> pods, String message) {
        evict(gang, pods, message, null);
    }

    public void evict(Gang gang, List<PodInfo> pods, String message, @Nullable Gang preemptor) {
        add(new Effect.Evict(
                pods.stream().map(PodInfo::ref).toList(),
                gang.key(),
                gang.facts() == null ? null : gang.facts().ref(),
                message,
                preemptor == null ? null : preemptor.key()));
    }

    public List<Effect> effects() {
        return effects;
    }

    /** The gangs whose status may have changed. */
    public Set<Gang> reconciled() {
        return reconciled;
    }

    /** Whether that time has come. If not, the gang is reconciled again then. */
    public boolean isDue(Instant time, Gang gang) {
        if (time.isAfter(now)) {
            timers.schedule(gang, time);
            return false;
        }
        return true;
    }

    /**
     * Asks for a cycle at that time. Unlike a gang's timer, the request lasts only until the next cycle, which must ask
     * again.
     */
    public void wakeBy(Instant time) {
        if (time.isAfter(now) && (wakeAt == null || time.isBefore(wakeAt))) {
            wakeAt = time;
        }
    }

    public @Nullable Instant wakeAt() {
        return wakeAt;
    }

    /**
     * Called as a gang's reconciliation begins. Its timer is cancelled, because each call of {@link #isDue} sets it
     * again.
     */
    public void begin(Gang gang) {
        timers.cancel(gang);
        reconciled.add(gang);
    }
}
