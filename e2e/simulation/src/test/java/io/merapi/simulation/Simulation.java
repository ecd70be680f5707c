package io.merapi.simulation;

import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** One run: a storm of faults, a standstill, work under the limits that are left, a repair, all work to its end, and silence. */
final class Simulation {
    private static final Duration STORM = Duration.ofMinutes(2);
    private static final Duration LAST_STRAGGLER = Duration.ofMinutes(1);
    private static final Duration STANDSTILL = Duration.ofMinutes(5);
    private static final Duration SILENCE = Duration.ofMinutes(2);

    private final long seed;
    private final World world;
    private final Machines machines;
    private final Administrator administrator;
    private final Users users;
    private final Kubelets kubelets;
    private final Inspector inspector;
    private final Deployment<SchedulerReplica> schedulers;
    private final Deployment<ControllerReplica> controllers;

    Simulation(long seed) {
        ErrorLog.listen();
        this.seed = seed;
        world = World.of(seed);
        var _ = new Auditor(world);
        var _ = new GarbageCollector(world);
        inspector = new Inspector(world);
        machines = new Machines(world);
        kubelets = new Kubelets(world, machines);
        administrator = new Administrator(world, this::configure);
        users = new Users(world, machines.names());
        schedulers = new Deployment<>(world, () -> new SchedulerReplica(world, administrator.config()));
        controllers = new Deployment<>(world, () -> new ControllerReplica(world));
    }

    /** {@link Services} calls this in its own copy of the class. */
    static Outcome run(long seed) {
        return new Simulation(seed).run();
    }

    private Outcome run() {
        AssertionError failure = null;
        try {
            storm();
            standStill();
            workWithinLimits();
            repair();
            finish();
            if (world.dice().has(Feature.MANY_VICTIMS)) {
                preemptOneAtATime();
            }
            if (world.dice().has(Feature.WAIT_OF_DAYS)) {
                waitForDays();
            }
            keepSilent();
        } catch (AssertionError | RuntimeException e) {
            failure = new AssertionError(
                    "seed %d, at %s: %s".formatted(seed, world.time().instant(), e), e);
        }
        List<Store.Event> history = world.store().history();
        long digest = history.stream()
                .mapToLong(event ->
                        event.at().hashCode() + (long) event.object().json.hashCode())
                .reduce(world.time().steps(), (sum, next) -> 31 * sum + next);
        return new Outcome(
                Optional.ofNullable(failure),
                digest,
                history,
                world.dice().struck(),
                world.dice().features());
    }

    private void configure(SchedulerConfig config) {
        schedulers.replicas().forEach(replica -> replica.configure(config));
    }

    private void storm() {
        int seconds = (int) STORM.toSeconds();
        users.submitWithin(seconds / 2);
        for (int turns = 25; turns > 0; turns--) {
            world.time().after(world.dice().seconds(0, seconds), this::meddle);
        }
        world.time().runFor(STORM);
    }

    private void meddle() {
        users.meddle();
        machines.meddle();
        administrator.meddle();
        if (world.dice().strikes(Fault.LEADER_CHANGES)) {
            world.dice().<Deployment<?>>oneOf(List.of(schedulers, controllers)).depose();
        }
    }

    /** No new fault comes and no work ends. Nodes that are dead or reject pods stay so, and every limit stays. */
    private void standStill() {
        world.dice().heal();
        kubelets.setFrozen(true);
        machines.register();
        world.time().runFor(LAST_STRAGGLER);
        administrator.openQueues();
        world.time().runFor(LAST_STRAGGLER);
        users.resumeAll();
        inspector.watch(STANDSTILL, () -> false);
        // A node that shrank and then died may have come back since.
        machines.register();
        inspector.inspectNodes(schedulers.ledSince());
    }

    private void workWithinLimits() {
        kubelets.setFrozen(false);
        inspector.watch(Duration.ofMinutes(world.dice().has(Feature.LONG_JOBS) ? 180 : 20), this::isFinished);
    }

    private void repair() {
        machines.repair();
        administrator.liftLimits();
        world.time().runFor(LAST_STRAGGLER);
    }

    private void finish() {
        inspector.watch(Duration.ofDays(2), () -> {
            users.resumeAll();
            inspector.overgrown().forEach(object -> world.store().delete(Actor.USER, object));
            return isFinished();
        });
        inspector.unfinished().ifPresent(object -> {
            throw new Violation(object + " could run, but never finishes");
        });
    }

    /** In the storm, preemptors overlap, and a victim that one did not need cannot be told from room that another holds. */
    private void preemptOneAtATime() {
        administrator.useEveryAction();
        users.fillNodes();
        for (int preemptors = 2; preemptors > 0; preemptors--) {
            inspector.watch(Duration.ofMinutes(1), () -> false);
            users.submitPreemptor();
        }
        inspector.watch(Duration.ofMinutes(1), () -> false);
        finish();
    }

    private void waitForDays() {
        administrator.useBuiltInConfiguration();
        new LongWait(world, inspector).run(schedulers::depose);
        inspector.watch(Duration.ofHours(1), () -> false);
        finish();
    }

    private boolean isFinished() {
        return inspector.unfinished().isEmpty();
    }

    private void keepSilent() {
        world.time().runFor(LAST_STRAGGLER);
        long writes = world.server().writes();
        world.time().runFor(SILENCE);
        Violation.unless(world.server().writes() == writes, () -> "nothing changes, yet the services write");
        ErrorLog.inspect();
    }
}
