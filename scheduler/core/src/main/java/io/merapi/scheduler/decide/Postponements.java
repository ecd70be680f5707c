package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Gangs;
import io.merapi.scheduler.reserving.IdleBudgets;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The gangs that are due a reservation and go without one, because reservations have used up their pool's {@link IdleBudgets budget}. */
final class Postponements {
    private final Gangs gangs;
    private final IdleBudgets budgets;
    private final Set<Gang> postponed = new LinkedHashSet<>();
    private @Nullable Instant firstEnd;
    private boolean touched;

    Postponements(Gangs gangs, IdleBudgets budgets) {
        this.gangs = gangs;
        this.budgets = budgets;
    }

    /** Whether the gang must go without for now. It is told so. */
    boolean postpones(Gang gang, Line line, Instant now) {
        Instant end = budgets.affordableAt(line.pools, now);
        boolean later = end.isAfter(now);
        if (later ? postponed.add(gang) : postponed.remove(gang)) {
            gangs.touch(gang);
            touched = true;
        }
        if (later && (firstEnd == null || end.isBefore(firstEnd))) {
            firstEnd = end;
        }
        return later;
    }

    boolean contains(Gang gang) {
        return postponed.contains(gang);
    }

    void forget(Gang gang) {
        postponed.remove(gang);
    }

    /** Whether some budget has recovered. If so, all gangs must ask again. */
    boolean expire(Round round) {
        if (firstEnd == null || firstEnd.isAfter(round.now())) {
            return false;
        }
        firstEnd = null;
        postponed.forEach(gangs::touch);
        touched |= !postponed.isEmpty();
        postponed.clear();
        return true;
    }

    void wakeAtFirstEnd(Round round) {
        if (firstEnd != null && !postponed.isEmpty()) {
            round.wakeBy(firstEnd);
        }
    }

    /** Whether a gang has had something new to hear since the last call. */
    boolean takeTouched() {
        boolean taken = touched;
        touched = false;
        return taken;
    }
}
