package io.merapi.simulation;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.PriorityQueue;

/** Simulated time. Everything happens on one thread, in the order of its time and then of its scheduling. */
final class Timeline implements InstantSource {

    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
    private static final long MOST_STEPS = 2_000_000;
    private static final Duration NEVER = Duration.ofDays(365);

    private record Step(long nanos, long order, Runnable task) {}

    private final PriorityQueue<Step> steps =
            new PriorityQueue<>(Comparator.comparingLong(Step::nanos).thenComparingLong(Step::order));
    private long nanos;
    private long scheduled;

    @Override
    public Instant instant() {
        return START.plusNanos(nanos);
    }

    long nanos() {
        return nanos;
    }

    long steps() {
        return scheduled;
    }

    void after(Duration delay, Runnable task) {
        InvariantViolation.throwUnless(++scheduled < MOST_STEPS, () -> "the services never come to rest");
        if (delay.compareTo(NEVER) < 0) {
            steps.add(new Step(nanos + (delay.isNegative() ? 0 : delay.toNanos()), scheduled, task));
        }
    }

    void runFor(Duration span) {
        long end = nanos + span.toNanos();
        while (!steps.isEmpty() && steps.element().nanos() <= end) {
            Step step = steps.remove();
            nanos = step.nanos();
            InfiniteLoopGuard.reset();
            step.task().run();
        }
        nanos = end;
    }
}
