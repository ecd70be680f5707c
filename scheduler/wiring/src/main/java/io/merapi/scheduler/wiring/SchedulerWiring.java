package io.merapi.scheduler.wiring;

import io.merapi.client.watch.WatchSpec;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Plan;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The scheduler's core with its inputs and outputs: the watches that feed it, and the writes that carry out its plans.
 * It has no thread or socket, so the service, the command line, the simulation and the tests all run this same code.
 *
 * <p>To run it, start the {@link #watches}, wait for their first lists, call {@link #startLeading}, and then call
 * {@link #step} whenever there are changes or {@link #wakeAt} has come. The watches' listeners and {@link #submit} may
 * be called on any thread. Everything else belongs to one thread.
 */
public final class SchedulerWiring {
    private final Scheduler scheduler = new Scheduler();
    private final ChangeQueue changeQueue = new ChangeQueue();
    private final EffectLog log = new EffectLog(LoggerFactory.getLogger(EffectLog.class));
    private final List<WatchSpec<?>> watches;
    private final EffectExecutor executor;
    private final UsageRecordWriter usageWriter;
    private final SchedulerMetrics metrics;
    private @Nullable Instant wakeAt;

    public SchedulerWiring(Writer writer, Set<String> schedulerNames, InstantSource clock) {
        this(writer, schedulerNames, clock, SchedulerMetrics.NONE);
    }

    /**
     * {@code clock} gives the timestamps of events and conditions. Decisions use only the time that is passed to them.
     */
    public SchedulerWiring(Writer writer, Set<String> schedulerNames, InstantSource clock, SchedulerMetrics metrics) {
        this.watches = new SchedulerWatches(changeQueue, writer).all(schedulerNames);
        this.executor = new EffectExecutor(writer, changeQueue, metrics, clock);
        this.usageWriter = new UsageRecordWriter(writer);
        this.metrics = metrics;
    }

    /**
     * Every kind that the scheduler watches. Each listener is a {@link ReducingListener} that reduces to a {@link
     * Change}.
     */
    public List<WatchSpec<?>> watches() {
        return watches;
    }

    /** Adds a change that no watch brings, such as a new configuration. */
    public void submit(Change change) {
        changeQueue.add(change);
    }

    /** Ends standby. The next cycle gets the latest state of every object, and later cycles get each change. */
    public void startLeading() {
        changeQueue.open();
    }

    /**
     * Runs one scheduling cycle and submits its writes, if there are changes or the last plan asked for a cycle by now.
     */
    public boolean step(List<Change> changes, Instant now) {
        if (changes.isEmpty() && !isDue(now)) {
            return false;
        }
        dispatch(decide(changes, now));
        return true;
    }

    /** Takes the changes that have arrived, without waiting. */
    public List<Change> takeChanges() {
        return changeQueue.takeAll();
    }

    /**
     * Takes the changes that have arrived. If there are none, waits for the first, but no longer than a limit that is
     * not null.
     */
    public List<Change> awaitChanges(@Nullable Duration limit) throws InterruptedException {
        return changeQueue.take(limit);
    }

    /** When the last plan asked for another cycle even if nothing changes, or null if it did not. */
    public @Nullable Instant wakeAt() {
        return wakeAt;
    }

    public boolean isDue(Instant now) {
        return wakeAt != null && !wakeAt.isAfter(now);
    }

    /** The first half of a step. A test can check the plan before it passes it to {@link #dispatch}. */
    public Plan decide(List<Change> changes, Instant now) {
        long start = System.nanoTime();
        Plan plan = scheduler.decide(changes, now);
        metrics.recordCycle(Duration.ofNanos(System.nanoTime() - start));
        wakeAt = plan.wakeAt();
        log.observe(changes);
        return plan;
    }

    /** The second half of a step: submits the plan's writes, and then logs them. */
    public void dispatch(Plan plan) {
        executor.execute(plan.effects());
        log.log(plan.effects());
    }

    /** Submits the writes of UsageRecords that are due. Call it when {@link Scheduler#usageDueAt} has come. */
    public void recordUsage(Instant now) {
        usageWriter.send(() -> scheduler.takeUsageWrites(now));
    }

    /** The core, for its read-only queries. */
    public Scheduler scheduler() {
        return scheduler;
    }
}
