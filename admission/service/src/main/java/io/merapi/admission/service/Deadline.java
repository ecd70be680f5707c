package io.merapi.admission.service;

import io.merapi.api.Times;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The moment by which one review must be answered. Every wait on its behalf ends there. */
record Deadline(long nanoTime) {
    static Deadline after(Duration time) {
        return new Deadline(System.nanoTime() + Times.nanos(time));
    }

    Duration left() {
        return Duration.ofNanos(Math.max(0, nanoTime - System.nanoTime()));
    }

    boolean acquire(Semaphore permits) {
        return acquire(permits, 1);
    }

    /** Takes so many permits, unless time runs out first. */
    boolean acquire(Semaphore permits, int count) {
        try {
            return !left().isZero() && permits.tryAcquire(count, Times.nanos(left()), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** The result if it comes in time. The work itself goes on, as others may be waiting for it. */
    <T> Optional<T> await(CompletableFuture<T> work) {
        try {
            return Optional.of(work.get(Times.nanos(left()), TimeUnit.NANOSECONDS));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        } catch (ExecutionException | TimeoutException e) {
            return Optional.empty();
        }
    }
}
