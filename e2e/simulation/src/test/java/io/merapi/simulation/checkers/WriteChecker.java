package io.merapi.simulation.checkers;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.AnyGpuRequest;
import io.merapi.simulation.objects.GpuModel;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectChange;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.placement.VgpuRules;
import io.merapi.simulation.random.Fault;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Checks each write as it is stored against what has really happened to its job: no retry without a cause, no pod run
 * twice, no unsafe force deletion.
 */
public final class WriteChecker {
    private static final Set<String> FINAL_PHASES = Set.of("Completed", "Failed", "Terminated");

    /** A job has at most one condition for each of its 10 phases. */
    private static final int MAX_CONDITIONS = 10;

    /**
     * Once the faults have stopped, a pod of one name may be evicted, replaced for one model of GPU, or rejected by one node, at most this often in 3
     * minutes.
     */
    private static final int MAX_REPEATS = 8;

    private static final Duration REPEAT_WINDOW = Duration.ofMinutes(3);

    /** What has happened to one job. */
    private static final class JobHistory {
        /**
         * The UIDs of the failed or deleted pods and of the restart commands, each of which may cost one retry. A pod
         * with the condition DisruptionTarget may not.
         */
        final Set<String> retryCauses = new HashSet<>();

        final Set<String> retryRequests = new HashSet<>();
        final Set<String> succeededPods = new HashSet<>();

        /** The names of pods that may have been deleted before the controller stored their result. */
        final Set<String> podsDeletedByOthers = new HashSet<>();

        ObjectView job;
        boolean mayRunAgain;
        int lowestMinAvailable = Integer.MAX_VALUE;
    }

    private final SimulatedCluster cluster;
    private final Map<String, JobHistory> jobs = new HashMap<>();
    private final Set<String> nodesEverUnreachable = new HashSet<>();

    /**
     * By name, since a job that allows force deletion also allows it for the pods of deleted jobs of the same name.
     */
    private final Set<String> jobsAllowingForceDeletion = new HashSet<>();

    private final Map<String, Deque<Instant>> repeats = new HashMap<>();

    public WriteChecker(SimulatedCluster cluster) {
        this.cluster = cluster;
        cluster.store().observe(this::check);
    }

    static boolean hasEnded(ObjectView job) {
        return FINAL_PHASES.contains(job.phase());
    }

    /**
     * A pod on a dead node may still be writing to its NFS volume, so it may be force-deleted only if its job allows
     * that.
     */
    static boolean mayForceDelete(ObjectView pod, ObjectView job) {
        return pod.spec().path("volumes").findValue("nfs") == null
                || job.annotation(ManifestFactory.FORCE_DELETE).equals("true");
    }

    private void check(ObjectChange change) {
        ObjectView object = change.object();
        InvariantViolation.throwUnless(
                object.status().path("conditions").size() <= MAX_CONDITIONS,
                () -> "the conditions of " + object + " pile up");
        if (object.kind() == Pod.class && change.before() == null) {
            checkPodCreation(change, historyOf(object.ownerUid()));
        } else if (object.kind() == Pod.class) {
            checkPodChange(change, historyOf(object.ownerUid()));
        } else if (object.kind() == Job.class && !change.deleted()) {
            checkJobChange(change, historyOf(object.uid()));
        } else if (object.kind() == Node.class && object.isUnreachable()) {
            nodesEverUnreachable.add(object.name());
        } else if (object.kind() == Command.class) {
            JobHistory job = historyOf(object.json().at("/target/uid").asText());
            job.mayRunAgain = true;
            if (object.json().path("action").asText().equals("RestartJob")) {
                job.retryCauses.add(object.uid());
            }
        }
    }

    private void checkPodCreation(ObjectChange change, JobHistory job) {
        ObjectView pod = change.object();
        GpuAccountChecker.checkBudget(pod);
        if (change.author() != Author.CONTROLLER) {
            return;
        }
        InvariantViolation.throwUnless(
                job.mayRunAgain
                        || !job.succeededPods.contains(pod.name())
                        || job.podsDeletedByOthers.contains(pod.name()),
                () -> pod + " runs again, though it has succeeded");
        if (!pod.node().isEmpty()) {
            new GroupDemand(cluster)
                    .placements()
                    .queueOverCapability(job.job.queue(), pod.request())
                    .ifPresent(full -> {
                        throw new InvariantViolation(
                                pod + " is created on a node, and takes " + full + " past its capability");
                    });
            cluster.charges().recordCharge(pod, pod.node(), job.job.queue());
        }
    }

    private void checkPodChange(ObjectChange change, JobHistory job) {
        ObjectView pod = change.object();
        ObjectView before = change.before();
        InvariantViolation.throwUnless(
                change.author() != Author.SCHEDULER || pod.usesOurScheduler(),
                () -> "the scheduler wrote " + pod + ", which is another's");
        if (change.deleted()
                && before.occupiesNode()
                && (change.author() == Author.CONTROLLER || change.author() == Author.SCHEDULER)) {
            InvariantViolation.throwUnless(
                    job.job != null
                            && (mayForceDelete(pod, job.job) || jobsAllowingForceDeletion.contains(job.job.name()))
                            && pod.isPastGracePeriod(change.at())
                            && nodesEverUnreachable.contains(pod.node()),
                    () -> pod + " is force-deleted, though it may still run");
        }
        checkVgpusGiven(pod);
        boolean deleted = !before.isTerminating() && (change.deleted() || pod.isTerminating());
        if (deleted && change.author() != Author.CONTROLLER) {
            job.podsDeletedByOthers.add(pod.name());
            if (!pod.isDisruptionTarget()) {
                job.retryCauses.add(pod.uid());
            }
        }
        if (deleted && change.author() == Author.SCHEDULER) {
            countRepeat(pod.name() + " is evicted", MAX_REPEATS, change.at());
        }
        if (deleted && change.author() != Author.USER && pod.node().isEmpty() && AnyGpuRequest.isIn(pod.json())) {
            InvariantViolation.throwUnless(
                    change.author() != Author.SCHEDULER || AnyGpuRequest.isReplaceable(pod.json()),
                    () -> pod + " is deleted while it waits, though its owner may not make another");
            // A ReplicaSet's pods have a new name each time.
            countRepeat(
                    (job.job == null ? pod.name().replaceAll("-\\d+$", "") : pod.name()) + " is replaced",
                    MAX_REPEATS * GpuModel.values().length,
                    change.at());
        }
        if (pod.wasRejectedByKubelet() && !before.wasRejectedByKubelet()) {
            // A node is avoided for one shape of pod at a time, and each model of GPU gives the pod another shape.
            String model = pod.request().model().map(each -> " with " + each).orElse("");
            countRepeat(pod.name() + model + " is rejected by " + pod.node(), MAX_REPEATS, change.at());
        }
        if (pod.hasResult() && !before.isFinished()) {
            if (pod.phase().equals("Succeeded")) {
                job.succeededPods.add(pod.name());
            } else if (change.author() == Author.KUBELET) {
                job.retryCauses.add(pod.uid());
            }
        }
    }

    /** A Binding has no fence, so one that arrives after its sender gave up on it can still confuse the device plugin. */
    private void checkVgpusGiven(ObjectView pod) {
        String given = pod.annotation("sandbox.merapi.io/vgpus");
        InvariantViolation.throwUnless(
                given.isEmpty()
                        || given.equals(pod.annotation(VgpuRules.LEDGER))
                        || cluster.random().faultCounts().containsKey(Fault.LATE_REQUEST.name()),
                () -> pod + " runs on the vGPU cards of another pod");
    }

    private void countRepeat(String what, int most, Instant now) {
        if (cluster.random().haveFaultsStopped()) {
            Deque<Instant> times = repeats.computeIfAbsent(what, _ -> new ArrayDeque<>());
            times.add(now);
            times.removeIf(time -> time.plus(REPEAT_WINDOW).isBefore(now));
            InvariantViolation.throwUnless(times.size() <= most, () -> what + " again and again");
        }
    }

    private void checkJobChange(ObjectChange change, JobHistory history) {
        ObjectView job = change.object();
        ObjectView before = change.before();
        history.job = job;
        if (job.annotation(ManifestFactory.FORCE_DELETE).equals("true")) {
            jobsAllowingForceDeletion.add(job.name());
        }
        history.lowestMinAvailable = Math.min(
                history.lowestMinAvailable, job.spec().path("minAvailable").asInt());
        history.mayRunAgain |= !job.spec().path("policies").isEmpty()
                || !job.annotation("merapi.io/suspend").isEmpty()
                || job.metadata().path("generation").asInt() > 1;
        if (before == null) {
            return;
        }
        // Each request may start a job again once, and only one that did not complete.
        boolean retried = hasEnded(before)
                && !before.phase().equals("Completed")
                && job.phase().equals("Restarting")
                && !job.annotation("merapi.io/retry").isEmpty()
                && history.retryRequests.add(job.annotation("merapi.io/retry"));
        history.mayRunAgain |= retried;
        int retries = job.status().path("retryCount").asInt();
        InvariantViolation.throwUnless(
                (retried || retries >= before.status().path("retryCount").asInt())
                        && retries <= history.retryCauses.size(),
                () -> job + " has spent " + retries + " retries on " + history.retryCauses.size() + " causes");
        InvariantViolation.throwUnless(
                !hasEnded(before) || retried || job.phase().equals(before.phase()),
                () -> job + " was " + before.phase() + ", and is now " + job.phase());
        InvariantViolation.throwUnless(
                !job.phase().equals("Completed") || history.succeededPods.size() >= history.lowestMinAvailable,
                () -> job + " is Completed with only " + history.succeededPods + " done");
        // RunTimeChecker judges the workloads that carry its label.
        boolean overItsLimit = job.status().at("/state/reason").asText().equals("DeadlineExceeded")
                && job.spec().at("/tasks/0/template/metadata/labels").has(ManifestFactory.WORKLOAD);
        InvariantViolation.throwUnless(
                !job.phase().equals("Failed") || !history.retryCauses.isEmpty() || overItsLimit,
                () -> job + " has failed for no cause");
    }

    private JobHistory historyOf(String uid) {
        return jobs.computeIfAbsent(uid, _ -> new JobHistory());
    }
}
