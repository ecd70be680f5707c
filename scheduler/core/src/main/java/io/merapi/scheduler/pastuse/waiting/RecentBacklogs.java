package io.merapi.scheduler.pastuse.waiting;

import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.pastuse.waiting.CompetingQueues.Backlog;
import io.merapi.scheduler.pastuse.waiting.CompetingQueues.Demand;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The backlogs that have only just run out. When a large gang ends, all the waiting gangs of another queue may start at
 * once. That queue's turn is not over for that, since it may be about to submit more.
 */
final class RecentBacklogs {
    private static final Duration REMEMBERED_FOR = Duration.ofMinutes(15);

    private record Gone(Backlog backlog, Instant forgottenAt) {}

    private final Map<Demand, Gone> gone = new LinkedHashMap<>();
    private Collection<Backlog> last = List.of();

    void observe(Collection<Backlog> present, Instant now) {
        last.forEach(backlog -> gone.put(backlog.demand(), new Gone(backlog, now.plus(REMEMBERED_FOR))));
        present.forEach(backlog -> gone.remove(backlog.demand()));
        last = List.of();
    }

    /** Only backlogs that have put off a reservation are followed, so that they are seen again before long. */
    void follow(Collection<Backlog> present) {
        last = present;
    }

    Stream<Backlog> stream() {
        return gone.values().stream().map(Gone::backlog);
    }

    /** Forgets those whose time is up, and says whether there were any. */
    boolean expire(CurrentCycle cycle) {
        return gone.values().removeIf(each -> !each.forgottenAt().isAfter(cycle.now()));
    }

    void wakeAtFirstEnd(CurrentCycle cycle) {
        gone.values().stream().findFirst().ifPresent(first -> cycle.wakeBy(first.forgottenAt()));
    }
}
