package io.merapi.bench.workloads;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.GoDurations;
import io.merapi.bench.client.PodWatch;
import io.merapi.bench.results.MeasuredSystem;
import io.merapi.sandbox.host.SandboxException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** Times a system from the first request until the pod watch has seen the result, and enforces the time limit. */
record Stopwatch(MeasuredSystem system, Duration limit) {
    /** The system exceeded the time limit. That is reported as its result, and is not a failure of the benchmark. */
    static final class TimeLimitException extends Exception {
        private TimeLimitException(String message) {
            super(message);
        }
    }

    /** The seconds from the first request until the watch has seen the last pod. */
    double time(PodWatch.PodsFuture future, Supplier<CompletableFuture<Void>> requests)
            throws InterruptedException, TimeLimitException {
        return secondsUntil(future, begin(future, requests));
    }

    /** Returns the {@link System#nanoTime} of the first request. */
    static long begin(PodWatch.PodsFuture future, Supplier<CompletableFuture<Void>> requests) {
        long start = System.nanoTime();
        var _ = requests.get().exceptionally(failure -> {
            future.completeExceptionally(failure);
            return null;
        });
        return start;
    }

    double secondsUntil(PodWatch.PodsFuture future, long start) throws InterruptedException, TimeLimitException {
        await(future, future::progress);
        return (future.join() - start) / 1e9;
    }

    void await(CompletableFuture<?> work, Supplier<String> state) throws InterruptedException, TimeLimitException {
        if (!isDoneWithin(work, limit)) {
            throw timeLimitExceeded(state.get());
        }
    }

    TimeLimitException timeLimitExceeded(String state) {
        return new TimeLimitException(state + " after " + GoDurations.format(limit));
    }

    boolean isDoneWithin(CompletableFuture<?> work, Duration time) throws InterruptedException {
        try {
            work.get(time.toNanos(), TimeUnit.NANOSECONDS);
            return true;
        } catch (TimeoutException e) {
            return false;
        } catch (ExecutionException e) {
            throw new SandboxException(
                    system + ": " + requireNonNullElse(e.getCause(), e).getMessage(), e);
        }
    }
}
