package io.merapi.simulation;

import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** One run: a storm of faults, a standstill, work under the limits that are left, a repair, all work to its end, and silence. */
final class Simulation {
    private static final Duration FAULT_PHASE = Duration.ofMinutes(2);
    private static final Duration DELAYED_REQUESTS = Duration.ofMinutes(1);
    private static final Duration FROZEN_PHASE = Duration.ofMinutes(5);
    private static final Duration IDLE_PHASE = Duration.ofMinutes(2);

    private final long seed;
    private final SimulatedCluster cluster;
    private final NodeOperator nodes;
    private final ClusterAdministrator clusterAdministrator;
    private final Tenants tenants;
    private final FaultyKubeletPolicy faultyKubeletPolicy;
    private final LivenessChecker liveness;
    private final ServiceDeployment<SchedulerReplica> schedulers;
    private final ServiceDeployment<ControllerReplica> controllers;

    Simulation(long seed) {
        LoggedErrorChecker.install();
        this.seed = seed;
        cluster = SimulatedCluster.of(seed);
        var _ = new WriteChecker(cluster);
        var _ = new GarbageCollector(cluster);
        liveness = new LivenessChecker(cluster);
        nodes = new NodeOperator(cluster);
        faultyKubeletPolicy = new FaultyKubeletPolicy(cluster, nodes);
        clusterAdministrator = new ClusterAdministrator(cluster, this::configure);
        tenants = new Tenants(cluster, nodes.names());
        schedulers =
                new ServiceDeployment<>(cluster, () -> new SchedulerReplica(cluster, clusterAdministrator.config()));
        controllers = new ServiceDeployment<>(cluster, () -> new ControllerReplica(cluster));
    }

    /** {@link InstrumentingClassLoader} calls this in its own copy of the class. */
    static SimulationResult run(long seed) {
        return new Simulation(seed).run();
    }

    private SimulationResult run() {
        AssertionError failure = null;
        try {
            runWithFaults();
            freezeWork();
            workWithinLimits();
            repair();
            finish();
            if (cluster.random().has(ScenarioFeature.MANY_VICTIMS)) {
                preemptOneAtATime();
            }
            if (cluster.random().has(ScenarioFeature.WAIT_OF_DAYS)) {
                waitForDays();
            }
            checkNoWritesWhenIdle();
        } catch (AssertionError | RuntimeException e) {
            failure = new AssertionError(
                    "seed %d, at %s: %s".formatted(seed, cluster.clock().instant(), e), e);
        }
        List<RecordedObjects.ObjectChange> history = cluster.store().history();
        long digest = history.stream()
                .mapToLong(objectChange -> objectChange.at().hashCode()
                        + (long) objectChange.object().json.hashCode())
                .reduce(cluster.clock().steps(), (sum, next) -> 31 * sum + next);
        return new SimulationResult(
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
        tenants.submitWithin(seconds / 2);
        for (int turns = 25; turns > 0; turns--) {
            cluster.clock().after(cluster.random().seconds(0, seconds), this::injectFaults);
        }
        cluster.clock().runFor(FAULT_PHASE);
    }

    private void injectFaults() {
        tenants.injectFaults();
        nodes.injectFaults();
        clusterAdministrator.injectFaults();
        if (cluster.random().injects(Fault.LEADER_CHANGES)) {
            cluster.random()
                    .<ServiceDeployment<?>>oneOf(List.of(schedulers, controllers))
                    .crashLeader();
        }
    }

    /** No new fault comes and no work ends. Nodes that are dead or reject pods stay so, and every limit stays. */
    private void freezeWork() {
        cluster.random().stopFaults();
        faultyKubeletPolicy.setFrozen(true);
        nodes.register();
        cluster.clock().runFor(DELAYED_REQUESTS);
        clusterAdministrator.openQueues();
        cluster.clock().runFor(DELAYED_REQUESTS);
        tenants.resumeAll();
        liveness.runAndCheck(FROZEN_PHASE, () -> false);
        // A node that shrank and then died may have come back since.
        nodes.register();
        liveness.checkNodesNotOvercommitted(schedulers.leaderSince());
    }

    private void workWithinLimits() {
        faultyKubeletPolicy.setFrozen(false);
        liveness.runAndCheck(
                Duration.ofMinutes(cluster.random().has(ScenarioFeature.LONG_JOBS) ? 180 : 20), this::isFinished);
    }

    private void repair() {
        nodes.repair();
        clusterAdministrator.removeLimits();
        cluster.clock().runFor(DELAYED_REQUESTS);
    }

    private void finish() {
        liveness.runAndCheck(Duration.ofDays(2), () -> {
            tenants.resumeAll();
            liveness.gangsLargerThanCluster().forEach(object -> cluster.store().delete(Actor.USER, object));
            return isFinished();
        });
        liveness.findUnfinishedWork().ifPresent(object -> {
            throw new InvariantViolation(object + " could run, but never finishes");
        });
    }

    /** In the storm, preemptors overlap, and a victim that one did not need cannot be told from room that another holds. */
    private void preemptOneAtATime() {
        clusterAdministrator.useEveryAction();
        tenants.fillNodes();
        for (int preemptors = 2; preemptors > 0; preemptors--) {
            liveness.runAndCheck(Duration.ofMinutes(1), () -> false);
            tenants.submitPreemptor();
        }
        liveness.runAndCheck(Duration.ofMinutes(1), () -> false);
        finish();
    }

    private void waitForDays() {
        clusterAdministrator.useBuiltInConfiguration();
        new StarvationScenario(cluster, liveness).run(schedulers::crashLeader);
        liveness.runAndCheck(Duration.ofHours(1), () -> false);
        finish();
    }

    private boolean isFinished() {
        return liveness.findUnfinishedWork().isEmpty();
    }

    private void checkNoWritesWhenIdle() {
        cluster.clock().runFor(DELAYED_REQUESTS);
        long writes = cluster.server().writes();
        cluster.clock().runFor(IDLE_PHASE);
        InvariantViolation.throwUnless(
                cluster.server().writes() == writes, () -> "nothing changes, yet the services write");
        LoggedErrorChecker.check();
    }
}
