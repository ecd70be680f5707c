package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.GoDurations;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.ParsedNodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.JobTimeLimit;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.client.transport.Reply;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.clock.LivelockException;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.kubelet.Kubelet;
import io.merapi.inmemory.podadmission.QuotaEvaluator;
import io.merapi.inmemory.replica.SchedulerReplica;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.dra.DraApiFacts;
import io.merapi.scheduler.status.PendingGangExplanation;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a cluster in virtual time, with the production wiring of the scheduler and the controller running on it.
 * The same snapshot and the same edits always give the same result, and the snapshot's objects are shared and never
 * changed.
 */
public final class Simulation implements ClusterEdits {
    /** Once no pod is left to end, only reservations and holds still change, and they have settled within this time. */
    private static final Duration SETTLING_TIME = Duration.ofHours(1);

    private final InMemoryCluster cluster;
    private final ObjectStore store;
    private final ResultRecorder recorder;
    private final PodRunTimes runTimes;
    private final Kubelet kubelet;
    private final SubmittedWorkloads workloads;
    private final SchedulerReplica scheduler;
    private final Duration reclaimWait;

    public Simulation(ClusterSnapshot start) {
        ClusterSnapshot.SchedulerSettings settings = start.schedulerSettings();
        Set<String> schedulerNames = Set.copyOf(settings.schedulerNames());
        cluster = new InMemoryCluster(start.time(), FaultHooks.NONE, start.all());
        store = cluster.store();
        reclaimWait = settings.config().actionSettings().reclaimWait();
        recorder = new ResultRecorder(start, cluster, this::core);
        runTimes = new PodRunTimes(start, cluster);

        cluster.apiServer().addAdmissionPlugin(new SimulatedWebhooks(store, settings.schedulerNames()));
        cluster.startGpuPodWebhook(schedulerNames);
        cluster.startPodAdmission(QuotaEvaluator.DEFAULT);
        cluster.startGarbageCollector();
        cluster.startResourceClaimController();
        kubelet = cluster.startKubelet(runTimes);
        new VolumeProvisioner(cluster).start();
        workloads = new SubmittedWorkloads(cluster);
        new WorkloadControllerStub(cluster, workloads).start();

        new LazyControllerStarter(cluster).start(schedulerNames);
        scheduler = cluster.newScheduler(schedulerNames, settings.config(), recorder);
        scheduler.submit(new Change.DevicesChanged(new DraApiFacts(settings.draApiServed())));
        scheduler.lead();
    }

    /**
     * From now on, pods succeed when their run time is over, and those that were terminating in the snapshot go. Until
     * then the snapshot's pods stay as they are, which is what {@code why} needs.
     *
     * @param defaultDuration the run time of the jobs that state none, or null if those run for ever
     */
    public void enablePodCompletion(@Nullable Duration defaultDuration) {
        runTimes.enable(defaultDuration);
        store.all(Pod.class).forEach(kubelet::adopt);
    }

    /** From now on, a pod that passes the test when it is deleted stays Terminating, and so keeps its resources. */
    public void neverStop(Predicate<StoredObject> pods) {
        runTimes.neverStop(pods);
    }

    /**
     * Creates the object, or merges it into the one of its name. Throws a {@link CommandException} if admission refuses
     * that.
     */
    @Override
    public void apply(StoredObject object) {
        // A file need not declare its namespaces, but a QueuePolicy admits only one that exists.
        if (!object.namespace().isEmpty()
                && store.find(Namespace.class, object.namespace()).isEmpty()) {
            apply(new StoredObject(Namespace.class, SchedulingKinds.newObject(Namespace.class, object.namespace())));
        }
        if (SubmittedWorkloads.KINDS.contains(object.kind())) {
            workloads.submit(object);
            return;
        }
        if (store.find(object.kind(), object.key()).isPresent()) {
            patch(object, object.json());
            return;
        }
        // A remedy may submit the copy of a stored object.
        ObjectNode manifest = object.json().deepCopy();
        manifest.withObjectProperty("metadata").remove(List.of("uid", "creationTimestamp", "generation"));
        if (object.kind() == ResourceQuota.class
                && !manifest.has("status")
                && object.spec().has("hard")) {
            // Without a status, the quota would refuse the pods that come before its first sync.
            manifest.putObject("status").set("hard", object.spec().get("hard").deepCopy());
        }
        check(cluster.apiServer().create(Author.USER, object.kind(), manifest));
    }

    /**
     * Applies a JSON merge patch to the object of this kind and name. Throws a {@link CommandException} if admission
     * refuses it.
     */
    @Override
    public void patch(StoredObject object, JsonNode patch) {
        store.find(object.kind(), object.key())
                .ifPresent(stored -> check(cluster.apiServer().patch(Author.USER, stored, patch)));
    }

    private static void check(Reply reply) {
        if (!reply.ok()) {
            throw new CommandException(reply.message());
        }
    }

    /** Removes the object at once. The garbage collector then deletes what it owned, or for a node, its pods. */
    @Override
    public void remove(StoredObject object) {
        store.remove(Author.USER, object);
        if (object.kind() == Node.class) {
            store.stream(Pod.class)
                    .filter(pod -> pod.occupiesNode() && pod.nodeName().equals(object.name()))
                    .collect(Collectors.groupingBy(JobSummary::idOf, TreeMap::new, Collectors.toList()))
                    .values()
                    .forEach(pods -> recorder.recordEviction(pods, "node " + object.name() + " was taken out"));
        }
    }

    /** Runs until nothing more happens at this instant. */
    @Override
    public Simulation settle() {
        return runUntil(now());
    }

    public Simulation runUntil(Instant end) {
        try {
            cluster.clock().runUntil(end);
            return this;
        } catch (LivelockException e) {
            throw new CommandException(
                    "the simulation does not come to rest at " + WireValues.formatTime(now())
                            + "; please report it, with a snapshot",
                    e);
        }
    }

    /** Runs until no pod is left that will end, or at most until the horizon. */
    public Simulation runToCompletion(Instant horizon) {
        settle();
        while (true) {
            Instant next = kubelet.nextExit()
                    .or(this::lastDeadline)
                    .or(this::nextNodeReservationChange)
                    .orElseGet(() -> recorder.lastChange().plus(settlingTime()));
            Instant end = next.isBefore(horizon) ? next : horizon;
            if (!end.isAfter(now())) {
                return this;
            }
            runUntil(end);
        }
    }

    /** The next start or end of a NodeReservation that may evict a job, or let one start. */
    private Optional<Instant> nextNodeReservationChange() {
        boolean anyWaits =
                store.stream(Pod.class).anyMatch(pod -> pod.nodeName().isEmpty())
                        || store.stream(PodGroup.class)
                                .anyMatch(group -> JobSummary.ofGroup(group).waiting());
        return store.stream(NodeReservation.class)
                .flatMap(stored -> Stream.ofNullable(ParsedNodeReservation.ofSpec(stored.name(), stored.spec())
                        .terms()))
                .filter(terms -> anyWaits || terms.evictsRunning())
                .flatMap(terms -> Stream.of(terms.start(), terms.end()))
                .filter(now()::isBefore)
                .min(Comparator.naturalOrder())
                // The pods of a job that is let in at that instant take a moment to be created.
                .map(time -> time.plus(Duration.ofMinutes(1)));
    }

    /** A preemptor may also have to wait for its victims' minimum run, and then before a reclaim that idles capacity. */
    private Duration settlingTime() {
        Duration minimumRun = store.stream(QueuePolicy.class)
                .flatMap(policy -> GoDurations.positive(policy.text("/spec/runTime/protected")).stream())
                .reduce(Duration.ZERO, BinaryOperator.maxBy(Comparator.naturalOrder()));
        return SETTLING_TIME.plus(minimumRun).plus(reclaimWait);
    }

    /** When the last of the running jobs that have a time limit reaches it. */
    private Optional<Instant> lastDeadline() {
        return store.stream(PodGroup.class)
                .flatMap(group -> JobTimeLimit.of(
                        JobSummary.ownerJobKey(group)
                                .flatMap(key -> store.find(Job.class, key))
                                .orElse(null),
                        group,
                        now())
                        .stream())
                .filter(limit -> limit.running() && limit.left().isPositive())
                .map(limit -> now().plus(limit.left()))
                .max(Comparator.naturalOrder());
    }

    private Scheduler core() {
        return scheduler.core();
    }

    public Instant now() {
        return cluster.clock().instant();
    }

    public Optional<StoredObject> find(Class<? extends HasMetadata> kind, String key) {
        return store.find(kind, key);
    }

    public Optional<StoredObject> groupOf(StoredObject job) {
        return store.ownedBy(job.uid()).stream()
                .filter(owned -> owned.kind() == PodGroup.class)
                .findFirst();
    }

    /** How many pods of the job with this {@link JobSummary#id} have been bound in this simulation. */
    public int boundPodCount(String jobId) {
        return recorder.boundPodCount(jobId);
    }

    /** The scheduler's account of what is ahead of a waiting PodGroup, and of who holds what it needs. */
    public Optional<PendingGangExplanation> explain(StoredObject group) {
        return core().explain(group.namespace(), group.name());
    }

    public List<SimulationResult.JobEviction> evictions() {
        return recorder.evictions();
    }

    /** The cluster as it is now. */
    public ClusterSnapshot snapshot() {
        return recorder.snapshot();
    }

    public SimulationResult result() {
        return recorder.result();
    }
}
