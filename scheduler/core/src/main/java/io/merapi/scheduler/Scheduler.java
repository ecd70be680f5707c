package io.merapi.scheduler;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import io.merapi.scheduler.recovery.Recovery;
import io.merapi.scheduler.report.Inquiry;
import io.merapi.scheduler.report.Overview;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The scheduler, without I/O, clock or threads: the same changes at the same times give the same plans. The first call must
 * bring the whole cluster. One thread owns an instance.
 */
public final class Scheduler {
    private final Recovery<SchedulingCycle> recovery = new Recovery<>(SchedulingCycle::new);

    /** It does not throw. A gang or object that it fails on is set aside, and the plan has an {@link Effect.ReportFailure}. */
    public Plan decide(List<? extends Change> changes, Instant now) {
        return recovery.decide(changes, now);
    }

    /** Costs a pass over all gangs, so it is for occasional use. */
    public Overview overview() {
        return recovery.decider().overview();
    }

    /** Empty unless the group waits for its turn or for room. It costs a pass over the whole cluster. */
    public Optional<Inquiry> inquire(String namespace, String group) {
        return recovery.decider().inquire(namespace, group);
    }
}
