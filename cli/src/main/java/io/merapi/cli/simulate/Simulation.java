package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.WireValues;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.KubeObject;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import io.merapi.scheduler.plan.EffectPatches;
import io.merapi.scheduler.status.PendingGangExplanation;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A copy of a cluster that goes on by itself. The same snapshot and edits give the same course. */
public final class Simulation {
    /** With nothing left to end or to come, only reservations and holds change, and they settle within this. */
    private static final Duration PATIENCE = Duration.ofHours(1);

    private static final int MOST_STEPS_AT_ONCE = 1_000_000;

    private final Store store;
    private final ResultRecorder resultRecorder;
    private final Kubelets kubelets;
    private final Scheduling scheduling;

    /** These answer an event at once, before any actor sees it. */
    private final List<Consumer<Store.Event>> attendants;

    /** Each acts only when those before it have nothing to do, so the controller sees a victim before it has gone. */
    private final List<Actor> actors;

    public Simulation(ClusterSnapshot start) {
        store = new Store(start);
        resultRecorder = new ResultRecorder(store);
        resultRecorder.countRunningPods(start);
        var plainPods = new PlainPods(store);
        var quotas = new Quotas(store);
        attendants = List.of(quotas::saw, plainPods::saw, new Provisioner(store)::saw);
        kubelets = new Kubelets(store);
        scheduling = new Scheduling(start, store, resultRecorder);
        actors = List.of(new JobControl(store, quotas), kubelets, scheduling);
        plainPods.groupThoseRefusedForTheirQueue();
    }

    /** Pods end as their durations say from now on. {@code defaultDuration} is for jobs that have none. */
    public void enablePodCompletion(@Nullable Duration defaultDuration) {
        kubelets.letPodsEnd(defaultDuration);
    }

    /** Creates the object, or merges it into the one of its name. A refusal is a {@link CommandException}. */
    public void apply(KubeObject kubeObject) {
        var admission = new Admission(store);
        store.find(kubeObject.kind(), kubeObject.key())
                .ifPresentOrElse(
                        stored -> admission.patch(stored, kubeObject.json()),
                        () -> admission.create(
                                kubeObject.kind(), kubeObject.json().deepCopy()));
    }

    public void patch(KubeObject kubeObject, JsonNode patch) {
        new Admission(store).patch(kubeObject, patch);
    }

    public void remove(KubeObject kubeObject) {
        store.remove(kubeObject);
        if (kubeObject.kind() == Node.class) {
            String cause = "node " + kubeObject.name() + " was taken out";
            store.all(Pod.class).stream()
                    .filter(pod ->
                            pod.occupiesNode() && pod.textAt("/spec/nodeName").equals(kubeObject.name()))
                    .collect(Collectors.groupingBy(JobSummary::idOf, TreeMap::new, Collectors.toList()))
                    .values()
                    .forEach(pods -> {
                        resultRecorder.recordEviction(pods, cause);
                        pods.forEach(pod -> store.terminate(store.patch(
                                pod,
                                EffectPatches.podCondition(
                                        pod.ref(),
                                        "DisruptionTarget",
                                        "True",
                                        "DeletionByPodGC",
                                        cause,
                                        store.now()))));
                    });
        }
    }

    /** Until nothing more happens at this instant. */
    public Simulation settle() {
        for (int step = 0; step < MOST_STEPS_AT_ONCE; step++) {
            for (Store.Event event = store.nextEvent(); event != null; event = store.nextEvent()) {
                resultRecorder.onChange(event);
                for (Consumer<Store.Event> attendant : attendants) {
                    attendant.accept(event);
                }
                for (Actor actor : actors) {
                    actor.saw(event);
                }
            }
            Optional<Actor> due = actors.stream()
                    .filter(actor -> actor.wakeAt()
                            .filter(time -> !time.isAfter(store.now()))
                            .isPresent())
                    .findFirst();
            if (due.isEmpty()) {
                return this;
            }
            due.get().act();
        }
        throw new CommandException("the simulation does not come to rest at " + WireValues.formatTime(store.now())
                + "; please report it, with a snapshot");
    }

    public Simulation runUntil(Instant end) {
        for (settle(); next().filter(time -> !time.isAfter(end)).isPresent(); settle()) {
            store.advanceTo(next().orElseThrow());
        }
        store.advanceTo(end.isAfter(store.now()) ? end : store.now());
        return this;
    }

    /** Until no pod is left that will end, or at most until the horizon. */
    public Simulation runToCompletion(Instant horizon) {
        while (true) {
            Instant end = Collections.min(List.of(
                    horizon,
                    settle().kubelets
                            .wakeAt()
                            .orElse(resultRecorder.lastChange().plus(PATIENCE))));
            if (!end.isAfter(store.now())) {
                return this;
            }
            runUntil(end);
        }
    }

    private Optional<Instant> next() {
        return actors.stream().flatMap(actor -> actor.wakeAt().stream()).min(Comparator.naturalOrder());
    }

    public Instant now() {
        return store.now();
    }

    public Optional<KubeObject> find(Class<? extends HasMetadata> kind, String key) {
        return store.find(kind, key);
    }

    public Optional<KubeObject> groupOf(KubeObject job) {
        return store.ownedBy(job.key()).stream()
                .filter(kubeObject -> kubeObject.kind() == PodGroup.class)
                .findFirst();
    }

    /** How many pods of the work with this {@link JobSummary#id} have been bound here. */
    public int boundPodCount(String work) {
        return resultRecorder.boundPodCount(work);
    }

    /** What the pod was told here, if that differs from what it says. */
    public Optional<UnschedulableCondition> reportOn(KubeObject pod) {
        return scheduling.reportOn(pod);
    }

    public Optional<PendingGangExplanation> inquire(KubeObject group) {
        return scheduling.core().explain(group.namespace(), group.name());
    }

    public List<SimulationResult.JobEviction> evictions() {
        return resultRecorder.evictions();
    }

    public SimulationResult result() {
        return resultRecorder.result();
    }
}
