package io.merapi.cli.sim;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Wire;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.state.Failure;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Snapshot;
import io.merapi.cli.state.Work;
import io.merapi.scheduler.facts.PodReport;
import io.merapi.scheduler.plan.Patches;
import io.merapi.scheduler.report.Inquiry;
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
    private final Journal journal;
    private final Kubelets kubelets;
    private final Scheduling scheduling;

    /** These answer an event at once, before any actor sees it. */
    private final List<Consumer<Store.Event>> attendants;

    /** Each acts only when those before it have nothing to do, so the controller sees a victim before it has gone. */
    private final List<Actor> actors;

    public Simulation(Snapshot start) {
        store = new Store(start);
        journal = new Journal(store);
        journal.countRunningPods(start);
        var plainPods = new PlainPods(store);
        var quotas = new Quotas(store);
        attendants = List.of(quotas::saw, plainPods::saw, new Provisioner(store)::saw);
        kubelets = new Kubelets(store);
        scheduling = new Scheduling(start, store, journal);
        actors = List.of(new JobControl(store, quotas), kubelets, scheduling);
        plainPods.groupThoseRefusedForTheirQueue();
    }

    /** Pods end as their durations say from now on. {@code ofTheRest} is for jobs that have none. */
    public void letPodsEnd(@Nullable Duration ofTheRest) {
        kubelets.letPodsEnd(ofTheRest);
    }

    /** Creates the object, or merges it into the one of its name. A refusal is a {@link Failure}. */
    public void apply(Item item) {
        var admission = new Admission(store);
        store.find(item.kind(), item.key())
                .ifPresentOrElse(
                        stored -> admission.patch(stored, item.json()),
                        () -> admission.create(item.kind(), item.json().deepCopy()));
    }

    public void patch(Item item, JsonNode patch) {
        new Admission(store).patch(item, patch);
    }

    public void remove(Item item) {
        store.remove(item);
        if (item.kind() == Node.class) {
            String cause = "node " + item.name() + " was taken out";
            store.all(Pod.class).stream()
                    .filter(pod -> pod.takesRoom() && pod.text("/spec/nodeName").equals(item.name()))
                    .collect(Collectors.groupingBy(Work::idOf, TreeMap::new, Collectors.toList()))
                    .values()
                    .forEach(pods -> {
                        journal.evicted(pods, cause);
                        pods.forEach(pod -> store.terminate(store.patch(
                                pod,
                                Patches.podCondition(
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
                journal.saw(event);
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
        throw new Failure("the simulation does not come to rest at " + Wire.time(store.now())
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
    public Simulation playOut(Instant horizon) {
        while (true) {
            Instant end = Collections.min(List.of(
                    horizon,
                    settle().kubelets.wakeAt().orElse(journal.lastChange().plus(PATIENCE))));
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

    public Optional<Item> find(Class<? extends HasMetadata> kind, String key) {
        return store.find(kind, key);
    }

    public Optional<Item> groupOf(Item job) {
        return store.ownedBy(job.key()).stream()
                .filter(item -> item.kind() == PodGroup.class)
                .findFirst();
    }

    /** How many pods of the work with this {@link Work#id} have been bound here. */
    public int bound(String work) {
        return journal.bound(work);
    }

    /** What the pod was told here, if that differs from what it says. */
    public Optional<PodReport> reportOn(Item pod) {
        return scheduling.reportOn(pod);
    }

    public Optional<Inquiry> inquire(Item group) {
        return scheduling.core().inquire(group.namespace(), group.name());
    }

    public List<Prediction.Eviction> evictions() {
        return journal.evictions();
    }

    public Prediction prediction() {
        return journal.prediction();
    }
}
