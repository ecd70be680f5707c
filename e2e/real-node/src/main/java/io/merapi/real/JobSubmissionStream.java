package io.merapi.real;

import static io.merapi.real.RealCluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Submits a one-pod job every 250 ms, with no retries, and records each failure. */
final class JobSubmissionStream implements AutoCloseable {
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final AtomicInteger sent = new AtomicInteger();
    private final List<String> failures = new CopyOnWriteArrayList<>();

    @SuppressWarnings("FutureReturnValueIgnored") // The task keeps its own failures.
    JobSubmissionStream(RealCluster cluster) {
        timer.scheduleWithFixedDelay(() -> submit(cluster), 0, 250, TimeUnit.MILLISECONDS);
    }

    private void submit(RealCluster cluster) {
        try {
            cluster.submit(RealCluster.waitingJob("stream-" + sent.get(), 1));
        } catch (RuntimeException e) {
            failures.add(LocalTime.now(ZoneOffset.UTC) + " " + e);
        }
        sent.incrementAndGet();
    }

    /**
     * Waits for 4 more submissions, so that some come after the action under test, and then asserts that none has
     * failed.
     */
    void assertNoneFailed(String during) {
        int enough = sent.get() + 4;
        eventually(() -> assertThat(sent).hasValueGreaterThanOrEqualTo(enough));
        assertThat(failures).as("submissions that failed during " + during).isEmpty();
    }

    int sent() {
        return sent.get();
    }

    List<String> failures() {
        return failures;
    }

    @Override
    public void close() {
        timer.close();
    }
}
