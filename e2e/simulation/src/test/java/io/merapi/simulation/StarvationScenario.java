package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.batch.Job;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.checkers.InvariantViolation;
import io.merapi.simulation.checkers.LivenessChecker;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Duration;
import java.util.List;

/**
 * Checks a wait of days. One small job runs for up to 3 days, a gang of the same queue needs every node, and another
 * queue keeps submitting jobs of 10 minutes. Those must not wait for the gang's reservation, and the gang must start
 * soon after the long job ends, although they keep coming.
 */
final class StarvationScenario {
    private static final Duration SMALL_JOB = Duration.ofMinutes(10);

    /** Time for pods to be created and started, and for the next liveness check. */
    private static final Duration SLACK = Duration.ofMinutes(3);

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final SimulationRandom random;
    private final LivenessChecker liveness;
    private int smallJobs;

    StarvationScenario(SimulatedCluster cluster, LivenessChecker liveness) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.random = cluster.random();
        this.liveness = liveness;
    }

    void run(Runnable restartScheduler) {
        liveness.limitHolds(Duration.ofHours(1));
        Duration length = Duration.ofMinutes(random.between(24 * 60, 3 * 24 * 60));
        ObjectNode longJob = job("long", "red", length, List.of(1));
        if (random.chance(0.5)) {
            longJob.withObjectProperty("spec").put("runningEstimate", length.toMinutes() + "m");
        }
        store.create(Author.USER, Job.class, longJob);
        liveness.runAndCheck(SLACK, () -> false);
        List<Integer> everyNode = store.all(Node.class).stream()
                .map(node -> node.allocatable().cpus())
                .toList();
        store.create(Author.USER, Job.class, job("wide", "red", SMALL_JOB, everyNode));
        submitSmallJobs(length);
        for (int restarts = random.between(0, 2); restarts > 0; restarts--) {
            cluster.clock().after(Duration.ofMinutes(random.between(1, (int) length.toMinutes())), restartScheduler);
        }
        liveness.runAndCheck(length.plus(SLACK), () -> hasPassed("long", "Running"));
        liveness.runAndCheck(SMALL_JOB.plus(SLACK), () -> hasPassed("wide", "Pending"));
        InvariantViolation.throwUnless(
                hasPassed("wide", "Pending"),
                () -> "the gang starves: it has not started within a small job's run of the long job's end");
    }

    /**
     * The small jobs are sparse, to keep the seed cheap. Around the end of the long job, each is submitted before the
     * previous one has ended.
     */
    private void submitSmallJobs(Duration length) {
        long end = length.toMinutes();
        for (long minute = 30; minute < end + 30; ) {
            cluster.clock().after(Duration.ofMinutes(minute), () -> {
                ObjectNode job = job("short" + smallJobs++, "blue", SMALL_JOB, List.of(1));
                store.create(Author.USER, Job.class, job);
            });
            minute = minute < end - 45
                    ? Math.min(end - 45, minute + random.between(20, 150))
                    : minute + random.between(5, 9);
        }
    }

    /** Whether the job has left the phase. A job that has ended is deleted at once, to keep the store small. */
    private boolean hasPassed(String name, String phase) {
        return store.find(Job.class, name)
                .filter(job -> job.phase().equals(phase))
                .isEmpty();
    }

    private static ObjectNode job(String name, String queue, Duration length, List<Integer> cpus) {
        ObjectNode job = ManifestFactory.job(name, queue);
        cpus.forEach(each ->
                ManifestFactory.addTask(job, 1, ManifestFactory.template("volcano", CpusAndGpus.cpus(each), length)));
        job.withObjectProperty("spec").put("minAvailable", cpus.size()).put("ttlSecondsAfterFinished", 0);
        return job;
    }
}
