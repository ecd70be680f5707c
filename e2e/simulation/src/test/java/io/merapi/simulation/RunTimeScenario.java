package io.merapi.simulation;

import io.merapi.api.batch.Job;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.Queue;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.actors.TimeLimitedTenants;
import io.merapi.simulation.checkers.InvariantViolation;
import io.merapi.simulation.checkers.RunTimeChecker;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.random.Fault;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;

/**
 * Checks a QueuePolicy's limit on running time, while requests and watches fail, the services crash, the administrator
 * changes the limit, and tenants try to reset their time. A job from before the policy and a service must go on.
 */
final class RunTimeScenario {
    private static final Duration LIMIT = Duration.ofMinutes(30);
    private static final Duration RAISED_LIMIT = Duration.ofMinutes(40);
    private static final Duration POD_RUN_TIME = Duration.ofMinutes(55);
    private static final Duration STEP = Duration.ofMinutes(1);

    /** Enough for all the workloads to run one after another. */
    private static final int MAX_STEPS = 360;

    private static final Set<Fault> FAULTS = EnumSet.of(
            Fault.SLOW_REQUEST,
            Fault.LATE_REQUEST,
            Fault.DROPPED_REQUEST,
            Fault.LOST_REPLY,
            Fault.CONFLICT,
            Fault.CRASH,
            Fault.LATE_EVENT,
            Fault.REPEATED_EVENT,
            Fault.RELIST);

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final SimulationRandom random;
    private final TimeLimitedTenants tenants;
    private final RunTimeChecker checker = new RunTimeChecker(TimeLimitedTenants.LIMITED, LIMIT);

    RunTimeScenario(SimulatedCluster cluster) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.random = cluster.random();
        this.tenants = new TimeLimitedTenants(cluster, POD_RUN_TIME);
    }

    /** Ends with the policy deleted, so that what is left can finish. */
    void run(Runnable crashALeader) {
        store.observe(checker::observe);
        store.create(Author.USER, Queue.class, ManifestFactory.queue(TimeLimitedTenants.QUEUE, 1));
        tenants.submitEarlyJob();
        cluster.clock().runFor(STEP);
        InvariantViolation.throwUnless(
                store.find(Job.class, "early-job").orElseThrow().phase().equals("Running"),
                () -> "the job from before the policy has not started in an empty cluster");
        ObjectView policy = store.create(
                Author.USER,
                QueuePolicy.class,
                ManifestFactory.named(TimeLimitedTenants.QUEUE).setAll(ManifestFactory.parse(specWith(LIMIT))));
        cluster.clock().runFor(STEP);
        random.resumeFaults(FAULTS);
        tenants.submitTheRest();
        for (int turns = 6; turns > 0; turns--) {
            cluster.clock().after(random.seconds(0, 1700), tenants::tryToResetTheTime);
            cluster.clock().after(random.seconds(0, 2600), crashALeader);
        }
        if (random.chance(0.5)) {
            cluster.later(random.seconds(0, 1200), policy, latest -> {
                store.patch(Author.USER, latest, specWith(RAISED_LIMIT));
                checker.limitRaisedTo(RAISED_LIMIT);
            });
        }
        for (int step = 0; !checker.check(cluster.clock().instant()); step++) {
            InvariantViolation.throwUnless(step < MAX_STEPS, () -> "work under a time limit is never ended");
            cluster.clock().runFor(STEP);
        }
        random.stopFaults();
        cluster.clock().runFor(STEP.multipliedBy(15));
        checker.check(cluster.clock().instant());
        store.remove(Author.USER, policy);
    }

    private static String specWith(Duration max) {
        return "{'spec': {'runTime': {'max': '%dm', 'warnBefore': '8m'}}}".formatted(max.toMinutes());
    }
}
