package io.merapi.admission.service.cluster;

import io.merapi.api.Times;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The time by which one review must be answered. Every wait during the review ends by then. */
public record ReviewDeadline(long nanoTime) {
    public static ReviewDeadline after(Duration time) {
        return new ReviewDeadline(System.nanoTime() + Times.nanos(time));
    }

    Duration remaining() {
        return Duration.ofNanos(Math.max(0, nanoTime - System.nanoTime()));
    }

    boolean acquire(Semaphore permits) {
        return acquire(permits, 1);
    }

    /** Returns false if the deadline passes before the permits are free. */
    public boolean acquire(Semaphore permits, int count) {
        try {
            return !remaining().isZero() && permits.tryAcquire(count, Times.nanos(remaining()), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Empty if the work fails or is late. It is not cancelled, because other reviews may be waiting for it. */
    <T> Optional<T> await(CompletableFuture<T> work) {
        try {
            return Optional.of(work.get(Times.nanos(remaining()), TimeUnit.NANOSECONDS));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        } catch (ExecutionException | TimeoutException e) {
            return Optional.empty();
        }
    }
}
