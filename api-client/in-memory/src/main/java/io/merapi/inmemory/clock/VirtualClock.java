package io.merapi.inmemory.clock;

import io.merapi.api.Times;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.PriorityQueue;

/** Time that passes only when it is told to, and the tasks that wait for it. Everything runs on the caller's thread. */
public final class VirtualClock implements InstantSource {
    /** Creating, binding and starting 50,000 pods at one instant takes under a million tasks. */
    private static final int MAX_TASKS_AT_ONE_INSTANT = 10_000_000;

    /** A task that is this far away is dropped, so that the count of nanoseconds cannot overflow. */
    private static final Duration NEVER = Duration.ofDays(100 * 365);

    private record Task(long nanos, TaskKind activity, long sequence, Runnable action) implements Comparable<Task> {
        @Override
        public int compareTo(Task other) {
            if (nanos != other.nanos) {
                return Long.compare(nanos, other.nanos);
            }
            return activity != other.activity
                    ? activity.compareTo(other.activity)
                    : Long.compare(sequence, other.sequence);
        }
    }

    private final Instant start;
    private final boolean interleaves;
    private final PriorityQueue<Task> tasks = new PriorityQueue<>();
    private Runnable beforeEachTask = () -> {};
    private long nanos;
    private long scheduledCount;

    /**
     * @param interleaves whether the tasks of one instant run in the order of their scheduling, and not in that of
     *     {@link TaskKind}
     */
    public VirtualClock(Instant start, boolean interleaves) {
        this.start = start;
        this.interleaves = interleaves;
    }

    @Override
    public Instant instant() {
        return start.plusNanos(nanos);
    }

    /** The time since the start, in place of {@link System#nanoTime}. */
    public long nanoTime() {
        return nanos;
    }

    /** How many tasks have been scheduled since the start. */
    public long scheduledCount() {
        return scheduledCount;
    }

    public void beforeEachTask(Runnable hook) {
        beforeEachTask = hook;
    }

    public void after(Duration delay, Runnable task) {
        after(TaskKind.TIMER, delay, task);
    }

    /** A negative delay counts as zero. The task never runs on the caller's stack. */
    public void after(TaskKind taskKind, Duration delay, Runnable task) {
        scheduledCount++;
        if (delay.compareTo(NEVER) < 0) {
            long due = nanos + (delay.isNegative() ? 0 : delay.toNanos());
            tasks.add(new Task(due, interleaves ? TaskKind.TIMER : taskKind, scheduledCount, task));
        }
    }

    public Optional<Instant> nextTaskTime() {
        return Optional.ofNullable(tasks.peek()).map(task -> start.plusNanos(task.nanos()));
    }

    /** Runs tasks until none is due at the present instant. */
    public void settle() {
        runFor(Duration.ZERO);
    }

    /** An end that has passed counts as the present instant. */
    public void runUntil(Instant end) {
        runFor(instant().until(end));
    }

    /** Runs every task that becomes due within the span, and leaves the clock at its end. */
    public void runFor(Duration span) {
        long end = span.isNegative() ? nanos : Math.min(nanos + Times.nanos(min(span, NEVER)), Times.nanos(NEVER));
        int tasksAtThisInstant = 0;
        while (!tasks.isEmpty() && tasks.element().nanos() <= end) {
            Task task = tasks.remove();
            tasksAtThisInstant = task.nanos() == nanos ? tasksAtThisInstant + 1 : 0;
            if (tasksAtThisInstant > MAX_TASKS_AT_ONE_INSTANT) {
                throw new LivelockException(instant());
            }
            nanos = task.nanos();
            beforeEachTask.run();
            task.action().run();
        }
        nanos = end;
    }

    private static Duration min(Duration first, Duration second) {
        return first.compareTo(second) < 0 ? first : second;
    }
}
