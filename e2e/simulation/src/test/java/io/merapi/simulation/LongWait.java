package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.batch.Job;
import java.time.Duration;
import java.util.List;

/**
 * One small job runs for days, a gang of the same queue needs every node, and another queue keeps submitting jobs of ten minutes. Those
 * must not wait for the gang's reservation, and the gang must start soon after the long job ends, although they keep coming.
 */
final class LongWait {
    private static final Duration SMALL_JOB = Duration.ofMinutes(10);

    /** For the pods to be made and started, and for the inspector's next look. */
    private static final Duration SLACK = Duration.ofMinutes(3);

    private final World world;
    private final Store store;
    private final Dice dice;
    private final Inspector inspector;
    private int smallJobs;

    LongWait(World world, Inspector inspector) {
        this.world = world;
        this.store = world.store();
        this.dice = world.dice();
        this.inspector = inspector;
    }

    void run(Runnable restartScheduler) {
        inspector.limitHolds(Duration.ofHours(1));
        Duration length = Duration.ofMinutes(dice.between(24 * 60, 3 * 24 * 60));
        ObjectNode longJob = job("long", "red", length, List.of(1));
        if (dice.chance(0.5)) {
            longJob.withObjectProperty("spec").put("runningEstimate", length.toMinutes() + "m");
        }
        store.create(Actor.USER, Job.class, longJob);
        inspector.watch(SLACK, () -> false);
        List<Integer> everyNode = store.all(Node.class).stream()
                .map(node -> node.allocatable().cpus())
                .toList();
        store.create(Actor.USER, Job.class, job("wide", "red", SMALL_JOB, everyNode));
        submitSmallJobs(length);
        for (int restarts = dice.between(0, 2); restarts > 0; restarts--) {
            world.time().after(Duration.ofMinutes(dice.between(1, (int) length.toMinutes())), restartScheduler);
        }
        inspector.watch(length.plus(SLACK), () -> hasPassed("long", "Running"));
        inspector.watch(SMALL_JOB.plus(SLACK), () -> hasPassed("wide", "Pending"));
        Violation.unless(
                hasPassed("wide", "Pending"),
                () -> "the gang starves: it has not started within a small job's run of the long job's end");
    }

    /** They are sparse to keep the seed cheap, except around the long job's end, where each starts before the last has ended. */
    private void submitSmallJobs(Duration length) {
        long end = length.toMinutes();
        for (long minute = 30; minute < end + 30; ) {
            world.time().after(Duration.ofMinutes(minute), () -> {
                ObjectNode job = job("short" + smallJobs++, "blue", SMALL_JOB, List.of(1));
                store.create(Actor.USER, Job.class, job);
            });
            minute = minute < end - 45
                    ? Math.min(end - 45, minute + dice.between(20, 150))
                    : minute + dice.between(5, 9);
        }
    }

    /** A job that has ended is deleted, so that the store stays small. */
    private boolean hasPassed(String name, String phase) {
        return store.find(Job.class, name)
                .filter(job -> job.phase().equals(phase))
                .isEmpty();
    }

    private static ObjectNode job(String name, String queue, Duration length, List<Integer> cpus) {
        ObjectNode job = Manifests.job(name, queue);
        cpus.forEach(each -> Manifests.addTask(job, 1, Manifests.template("volcano", Room.cpus(each), length)));
        job.withObjectProperty("spec").put("minAvailable", cpus.size()).put("ttlSecondsAfterFinished", 0);
        return job;
    }
}
