package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.batch.Job;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.Queue;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.checkers.InvariantViolation;
import io.merapi.simulation.checkers.LivenessChecker;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;

/**
 * A tenant fills the cluster with one gang that is not preemptable, and keeps replacing its pods, under a policy with
 * runTime.protected and nonPreemptable: WithinShare. Another queue asks for one CPU. It must get that neither before
 * the minimum run and the wait before a wasteful reclaim are over, nor much later, whenever the scheduler restarts.
 */
final class ReclaimScenario {
    private static final String KEEPER = "keeper";
    private static final String CLAIMANT = "claimant";
    private static final Duration RECLAIM_WAIT = Duration.ofMinutes(30);

    /** Time for a restart, for pods to leave, be created and start, and for the next liveness check. */
    private static final Duration SLACK = Duration.ofMinutes(5);

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final SimulationRandom random;
    private final LivenessChecker liveness;

    ReclaimScenario(SimulatedCluster cluster, LivenessChecker liveness) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.random = cluster.random();
        this.liveness = liveness;
    }

    void run(Runnable restartScheduler) {
        List<Integer> cpus = store.all(Node.class).stream()
                .map(node -> node.allocatable().cpus())
                .toList();
        int total = cpus.stream().mapToInt(each -> each).sum();
        int largest = cpus.stream().mapToInt(each -> each).max().orElse(0);
        if (total < 2) {
            return;
        }
        Duration minimumRun = Duration.ofMinutes(random.between(10, 30));
        store.create(Author.USER, Queue.class, ManifestFactory.queue(KEEPER, 1));
        // Gangs that can never fit are still waiting in other queues, and must not take the claimant's share.
        store.create(Author.USER, Queue.class, ManifestFactory.queue(CLAIMANT, Integer.MAX_VALUE));
        store.create(
                Author.USER, QueuePolicy.class, ManifestFactory.parse("""
                {'metadata': {'name': '%s'}, 'spec': {'nonPreemptable': 'WithinShare', 'runTime': {'protected': '%dm'}}}""".formatted(KEEPER, minimumRun.toMinutes())));
        liveness.runAndCheck(Duration.ofMinutes(1), () -> false);

        Instant start = cluster.clock().instant();
        ObjectView keeper = store.create(Author.USER, Job.class, job(KEEPER, total));
        liveness.runAndCheck(SLACK, () -> runs(KEEPER));
        InvariantViolation.throwUnless(runs(KEEPER), () -> "the gang does not start on the empty cluster");
        ObjectView claimant = store.create(Author.USER, Job.class, job(CLAIMANT, 1));
        // Idling up to one node is not worth a wait.
        Duration least = total - 1 > largest ? minimumRun.plus(RECLAIM_WAIT) : minimumRun;
        Duration most = minimumRun.plus(RECLAIM_WAIT).plus(SLACK);
        for (int restarts = random.between(0, 3); restarts > 0; restarts--) {
            cluster.clock().after(Duration.ofMinutes(random.between(1, (int) least.toMinutes() - 2)), restartScheduler);
        }
        // The pod's place is kept for its replacement, so the claimant cannot start there.
        for (int minute = 1; minute < minimumRun.toMinutes() - 2; minute += 2) {
            cluster.clock().after(Duration.ofMinutes(minute).plusSeconds(20), this::replaceOldestPod);
        }
        liveness.runAndCheck(most, () -> runs(CLAIMANT));
        Duration took = Duration.between(start, cluster.clock().instant());
        InvariantViolation.throwUnless(runs(CLAIMANT), () -> "a tenant keeps more than its share for " + took);
        InvariantViolation.throwUnless(
                took.compareTo(least) >= 0, () -> "a gang is reclaimed after " + took + ", and not " + least);
        List.of(keeper, claimant).forEach(job -> store.delete(Author.USER, job));
    }

    private void replaceOldestPod() {
        store.pods()
                .filter(pod -> pod.name().startsWith(KEEPER) && pod.occupiesNode())
                .min(Comparator.comparing(ObjectView::created).thenComparing(ObjectView::name))
                .ifPresent(pod -> store.delete(Author.USER, pod));
    }

    private boolean runs(String job) {
        return store.find(Job.class, job)
                .filter(found -> found.phase().equals("Running"))
                .isPresent();
    }

    private static ObjectNode job(String queue, int pods) {
        ObjectNode job = ManifestFactory.job(queue, queue);
        ObjectNode template = ManifestFactory.template("volcano", CpusAndGpus.cpus(1), Duration.ofDays(1));
        template.withObject("/metadata/annotations").put("volcano.sh/preemptable", "false");
        ManifestFactory.addTask(job, pods, template);
        job.withObjectProperty("spec").put("minAvailable", pods);
        return job;
    }
}
