package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Judges each write as it is stored, by what has truly happened to each job. */
final class Auditor {
    private static final Set<String> FINAL = Set.of("Completed", "Failed", "Terminated");

    /** One for each phase of a job. */
    private static final int MOST_CONDITIONS = 10;

    /** Once the faults have stopped, a pod of one name is evicted, or rejected by one node, no more often than this in the window. */
    private static final int MOST_REPEATS = 8;

    private static final Duration WINDOW = Duration.ofMinutes(3);

    private static final class Biography {
        /** Each may cost one retry. A pod that was marked as a disruption's target is none. */
        final Set<String> mishaps = new HashSet<>();

        final Set<String> succeeded = new HashSet<>();

        /** The names of pods that may have gone before their result was stored. */
        final Set<String> taken = new HashSet<>();

        Stored job;
        boolean mayRunAgain;
        int leastMinimum = Integer.MAX_VALUE;
    }

    private final World world;
    private final Map<String, Biography> jobs = new HashMap<>();
    private final Set<String> everUnreachable = new HashSet<>();

    /** A job that lets its lost pods be force-deleted also speaks for deleted jobs of its name. */
    private final Set<String> optedIn = new HashSet<>();

    private final Map<String, Deque<Instant>> repeats = new HashMap<>();

    Auditor(World world) {
        this.world = world;
        world.store().observe(this::hear);
    }

    static boolean isOver(Stored job) {
        return FINAL.contains(job.phase());
    }

    /** A pod with a volume may still be writing to it. */
    static boolean mayForceDelete(Stored pod, Stored job) {
        return pod.spec().path("volumes").findValue("nfs") == null
                || job.annotation(Manifests.FORCE_DELETE).equals("true");
    }

    private void hear(Store.Event event) {
        Stored object = event.object();
        Violation.unless(
                object.status().path("conditions").size() <= MOST_CONDITIONS,
                () -> "the conditions of " + object + " pile up");
        if (object.kind == Pod.class && event.before() == null) {
            created(event, of(object.owner()));
        } else if (object.kind == Pod.class) {
            changed(event, of(object.owner()));
        } else if (object.kind == Job.class && !event.gone()) {
            job(event, of(object.uid));
        } else if (object.kind == Node.class && object.unreachable()) {
            everUnreachable.add(object.name);
        } else if (object.kind == Command.class) {
            Biography job = of(object.json.at("/target/uid").asText());
            job.mayRunAgain = true;
            if (object.json.path("action").asText().equals("RestartJob")) {
                job.mishaps.add(object.uid);
            }
        }
    }

    private void created(Store.Event event, Biography job) {
        Stored pod = event.object();
        if (event.actor() != Actor.CONTROLLER) {
            return;
        }
        Violation.unless(
                job.mayRunAgain || !job.succeeded.contains(pod.name) || job.taken.contains(pod.name),
                () -> pod + " runs again, though it has succeeded");
        if (!pod.node().isEmpty()) {
            new Demands(world).layout().exceeded(job.job.queue(), pod.request()).ifPresent(full -> {
                throw new Violation(pod + " is created on a node, and takes " + full + " past its capability");
            });
            world.charges().note(pod, pod.node(), job.job.queue());
        }
    }

    private void changed(Store.Event event, Biography job) {
        Stored pod = event.object();
        Stored before = event.before();
        Violation.unless(
                event.actor() != Actor.SCHEDULER || pod.ours(),
                () -> "the scheduler wrote " + pod + ", which is another's");
        if (event.gone()
                && before.takesRoom()
                && (event.actor() == Actor.CONTROLLER || event.actor() == Actor.SCHEDULER)) {
            Violation.unless(
                    job.job != null
                            && (mayForceDelete(pod, job.job) || optedIn.contains(job.job.name))
                            && pod.isPastItsGrace(event.at())
                            && everUnreachable.contains(pod.node()),
                    () -> pod + " is force-deleted, though it may still run");
        }
        boolean deleted = !before.terminating() && (event.gone() || pod.terminating());
        if (deleted && event.actor() != Actor.CONTROLLER) {
            job.taken.add(pod.name);
            if (!pod.disrupted()) {
                job.mishaps.add(pod.uid);
            }
        }
        if (deleted && event.actor() == Actor.SCHEDULER) {
            repeat(pod.name + " is evicted", event.at());
        }
        if (pod.turnedAway() && !before.turnedAway()) {
            repeat(pod.name + " is rejected by " + pod.node(), event.at());
        }
        if (pod.hasResult() && !before.finished()) {
            if (pod.phase().equals("Succeeded")) {
                job.succeeded.add(pod.name);
            } else if (event.actor() == Actor.KUBELET) {
                job.mishaps.add(pod.uid);
            }
        }
    }

    private void repeat(String what, Instant now) {
        if (world.dice().isHealed()) {
            Deque<Instant> times = repeats.computeIfAbsent(what, _ -> new ArrayDeque<>());
            times.add(now);
            times.removeIf(time -> time.plus(WINDOW).isBefore(now));
            Violation.unless(times.size() <= MOST_REPEATS, () -> what + " again and again");
        }
    }

    private void job(Store.Event event, Biography life) {
        Stored job = event.object();
        Stored before = event.before();
        life.job = job;
        if (job.annotation(Manifests.FORCE_DELETE).equals("true")) {
            optedIn.add(job.name);
        }
        life.leastMinimum =
                Math.min(life.leastMinimum, job.spec().path("minAvailable").asInt());
        life.mayRunAgain |= !job.spec().path("policies").isEmpty()
                || !job.annotation("merapi.io/suspend").isEmpty()
                || job.metadata().path("generation").asInt() > 1;
        if (before == null) {
            return;
        }
        int retries = job.status().path("retryCount").asInt();
        Violation.unless(
                retries >= before.status().path("retryCount").asInt() && retries <= life.mishaps.size(),
                () -> job + " has spent " + retries + " retries on " + life.mishaps.size() + " mishaps");
        Violation.unless(
                !isOver(before) || job.phase().equals(before.phase()),
                () -> job + " was " + before.phase() + ", and is now " + job.phase());
        Violation.unless(
                !job.phase().equals("Completed") || life.succeeded.size() >= life.leastMinimum,
                () -> job + " is Completed with only " + life.succeeded + " done");
        Violation.unless(
                !job.phase().equals("Failed") || !life.mishaps.isEmpty(), () -> job + " has failed for no cause");
    }

    private Biography of(String uid) {
        return jobs.computeIfAbsent(uid, _ -> new Biography());
    }
}
