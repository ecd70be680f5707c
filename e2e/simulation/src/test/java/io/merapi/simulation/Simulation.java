package io.merapi.simulation;

import io.merapi.api.Keys;
import io.merapi.inmemory.replica.ControllerReplica;
import io.merapi.inmemory.replica.ControllerReplicaOptions;
import io.merapi.inmemory.replica.SchedulerReplica;
import io.merapi.inmemory.store.Author;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.simulation.actors.ClusterAdministrator;
import io.merapi.simulation.actors.DeviceDriver;
import io.merapi.simulation.actors.FaultyKubeletPolicy;
import io.merapi.simulation.actors.JobEditor;
import io.merapi.simulation.actors.NodeFaultInjector;
import io.merapi.simulation.actors.NodeReserver;
import io.merapi.simulation.actors.QueueAccessActors;
import io.merapi.simulation.actors.ServiceDeployment;
import io.merapi.simulation.actors.Tenants;
import io.merapi.simulation.actors.UserLimitActors;
import io.merapi.simulation.checkers.DeviceChecker;
import io.merapi.simulation.checkers.GroupHistoryChecker;
import io.merapi.simulation.checkers.InfiniteLoopGuard;
import io.merapi.simulation.checkers.InvariantViolation;
import io.merapi.simulation.checkers.JobEditChecker;
import io.merapi.simulation.checkers.JobHistoryChecker;
import io.merapi.simulation.checkers.LivenessChecker;
import io.merapi.simulation.checkers.LoggedErrorChecker;
import io.merapi.simulation.checkers.NodeOvercommitChecker;
import io.merapi.simulation.checkers.SchedulingCycleChecker;
import io.merapi.simulation.checkers.UsageChecker;
import io.merapi.simulation.checkers.WriteChecker;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ObjectChange;
import io.merapi.simulation.random.Fault;
import io.merapi.simulation.random.ScenarioFeature;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The run of one seed, in phases: two minutes of faults, a pause in which no pod finishes, work within the limits that
 * are left, a repair, all work to its end, and an idle time in which nothing may be written.
 */
final class Simulation {
    private static final Duration FAULT_PHASE = Duration.ofMinutes(2);

    private static final Duration FROZEN_PHASE = Duration.ofMinutes(5);
    private static final Duration IDLE_PHASE = Duration.ofMinutes(2);

    /** Long enough for a request that a fault has delayed, by at most 45 s, to arrive. */
    private static final Duration DELAYED_REQUESTS = Duration.ofMinutes(1);

    /** The usage of the last pod is written this long after its end. */
    private static final Duration LAST_USAGE_WRITE = Duration.ofMinutes(1);

    /** A run that schedules this many tasks is taken to go on for ever. */
    private static final long MAX_TASKS = 2_000_000;

    private final long seed;
    private final SimulatedCluster cluster;
    private final NodeFaultInjector nodes;
    private final ClusterAdministrator administrator;
    private final NodeReserver reserver;
    private final Tenants tenants;
    private final QueueAccessActors queueAccess;
    private final UserLimitActors userLimits;
    private final FaultyKubeletPolicy kubeletPolicy;
    private final LivenessChecker liveness;
    private final GroupHistoryChecker groupHistories;
    private final ServiceDeployment<SchedulerReplica> schedulers;
    private final ServiceDeployment<ControllerReplica> controllers;

    Simulation(long seed) {
        LoggedErrorChecker.install();
        this.seed = seed;
        cluster = SimulatedCluster.of(seed);
        cluster.clock().beforeEachTask(this::beforeEachTask);
        var _ = new WriteChecker(cluster);
        var _ = new JobHistoryChecker(cluster);
        JobEditChecker.start(cluster);
        cluster.inMemory().startGarbageCollector();
        liveness = new LivenessChecker(cluster);
        groupHistories = new GroupHistoryChecker(cluster);
        nodes = new NodeFaultInjector(cluster);
        DeviceDriver.install(cluster, nodes.names());
        new DeviceChecker(cluster).start();
        kubeletPolicy = new FaultyKubeletPolicy(cluster, nodes);
        administrator = new ClusterAdministrator(cluster, this::configure);
        reserver = new NodeReserver(cluster);
        tenants = new Tenants(cluster, nodes.names());
        queueAccess = new QueueAccessActors(cluster, nodes.names());
        userLimits = new UserLimitActors(cluster);
        schedulers = new ServiceDeployment<>(
                cluster, () -> SchedulingCycleChecker.newCheckedScheduler(cluster, administrator.config()));
        controllers = new ServiceDeployment<>(cluster, this::newController);
    }

    private ControllerReplica newController() {
        return cluster.inMemory()
                .newController(new ControllerReplicaOptions(Set.of(Keys.SCHEDULER_NAME)).onFailure((message, cause) -> {
                    throw new AssertionError(message, cause);
                }));
    }

    private void beforeEachTask() {
        InfiniteLoopGuard.reset();
        InvariantViolation.throwUnless(
                cluster.clock().scheduledCount() < MAX_TASKS, () -> "the services never come to rest");
    }

    /** Runs one seed. {@link InstrumentingClassLoader} calls this in its own copy of the class. */
    static SeedResult run(long seed) {
        return new Simulation(seed).run();
    }

    private SeedResult run() {
        AssertionError failure = null;
        try {
            runWithFaults();
            var usage = new UsageChecker(
                    cluster, schedulers.elections(), cluster.clock().instant().plus(DELAYED_REQUESTS));
            freezeWork();
            workWithinLimits();
            repair();
            finish();
            if (cluster.random().has(ScenarioFeature.MANY_VICTIMS)) {
                preemptOneAtATime();
            }
            if (cluster.random().has(ScenarioFeature.PROTECTED_PODS)) {
                reclaimFromProtectedGang();
            }
            if (cluster.random().has(ScenarioFeature.WAIT_OF_DAYS)) {
                waitForDays();
            }
            if (cluster.random().has(ScenarioFeature.TIME_LIMITS)) {
                runPastTimeLimits();
            }
            checkNoWritesWhenIdle();
            usage.check();
        } catch (AssertionError | RuntimeException e) {
            failure = new AssertionError(
                    "seed %d, at %s: %s".formatted(seed, cluster.clock().instant(), e), e);
        }
        List<ObjectChange> history = cluster.store().history();
        long digest = history.stream()
                .mapToLong(change ->
                        change.at().hashCode() + (long) change.object().json().hashCode())
                .reduce(cluster.clock().scheduledCount(), (sum, next) -> 31 * sum + next);
        return new SeedResult(
                Optional.ofNullable(failure),
                digest,
                history,
                cluster.random().faultCounts(),
                cluster.random().features());
    }

    private void configure(SchedulerConfig config) {
        schedulers.replicas().forEach(replica -> replica.configure(config));
    }

    private void runWithFaults() {
        int seconds = (int) FAULT_PHASE.toSeconds();
        queueAccess.actWithin(seconds);
        userLimits.actWithin(seconds);
        new JobEditor(cluster).actWithin(seconds / 2);
        tenants.submitWithin(seconds / 2);
        reserver.reserveWithin(seconds);
        for (int turns = 25; turns > 0; turns--) {
            cluster.clock().after(cluster.random().seconds(0, seconds), this::injectFaults);
        }
        cluster.clock().runFor(FAULT_PHASE);
    }

    private void injectFaults() {
        tenants.injectFaults();
        nodes.injectFaults();
        administrator.injectFaults();
        if (cluster.random().injects(Fault.LEADER_CHANGES)) {
            crashALeader();
        }
    }

    private void crashALeader() {
        cluster.random()
                .<ServiceDeployment<?>>oneOf(List.of(schedulers, controllers))
                .crashLeader();
    }

    /**
     * Stops the faults and keeps every pod from finishing. Nodes that are dead or reject pods stay so, and every limit
     * stays.
     */
    private void freezeWork() {
        cluster.random().stopFaults();
        kubeletPolicy.setFrozen(true);
        nodes.register();
        cluster.clock().runFor(DELAYED_REQUESTS);
        administrator.openQueues();
        cluster.clock().runFor(DELAYED_REQUESTS);
        tenants.resumeAll();
        liveness.runAndCheck(FROZEN_PHASE, () -> false);
        groupHistories.checkAtRest();
        // A node that shrank and then died may have come back since.
        nodes.register();
        new NodeOvercommitChecker(cluster.store()).check(schedulers.leaderSince());
    }

    private void workWithinLimits() {
        kubeletPolicy.setFrozen(false);
        liveness.runAndCheck(
                Duration.ofMinutes(cluster.random().has(ScenarioFeature.LONG_JOBS) ? 180 : 20), this::isFinished);
    }

    private void repair() {
        nodes.repair();
        administrator.removeLimits();
        reserver.removeAll();
        queueAccess.removeRules();
        userLimits.removeLimits();
        cluster.clock().runFor(DELAYED_REQUESTS);
    }

    private void finish() {
        liveness.runAndCheck(Duration.ofDays(2), () -> {
            tenants.resumeAll();
            liveness.gangsLargerThanCluster().forEach(object -> cluster.store().delete(Author.USER, object));
            return isFinished();
        });
        liveness.findUnfinishedWork().ifPresent(object -> {
            throw new InvariantViolation(object + " could run, but never finishes");
        });
    }

    /**
     * Submits preemptors one by one. Amid the faults they overlap, and a victim that one of them did not need cannot be
     * told from capacity that is held for another.
     */
    private void preemptOneAtATime() {
        administrator.useEveryAction();
        tenants.fillNodes();
        for (int preemptors = 2; preemptors > 0; preemptors--) {
            liveness.runAndCheck(Duration.ofMinutes(1), () -> false);
            tenants.submitPreemptor();
        }
        liveness.runAndCheck(Duration.ofMinutes(1), () -> false);
        finish();
    }

    private void reclaimFromProtectedGang() {
        administrator.useEveryAction();
        new ReclaimScenario(cluster, liveness).run(schedulers::crashLeader);
        finish();
    }

    private void waitForDays() {
        administrator.useBuiltInConfiguration();
        new StarvationScenario(cluster, liveness).run(schedulers::crashLeader);
        liveness.runAndCheck(Duration.ofHours(1), () -> false);
        finish();
    }

    private void runPastTimeLimits() {
        administrator.useBuiltInConfiguration();
        new RunTimeScenario(cluster).run(this::crashALeader);
        finish();
    }

    private boolean isFinished() {
        return liveness.findUnfinishedWork().isEmpty();
    }

    private void checkNoWritesWhenIdle() {
        cluster.clock().runFor(DELAYED_REQUESTS.plus(LAST_USAGE_WRITE));
        long writes = cluster.inMemory().apiServer().writeCount();
        cluster.clock().runFor(IDLE_PHASE);
        InvariantViolation.throwUnless(
                cluster.inMemory().apiServer().writeCount() == writes, () -> "nothing changes, yet the services write");
        groupHistories.checkAtRest();
        LoggedErrorChecker.check();
    }
}
