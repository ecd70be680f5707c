package io.merapi.scheduler.scenario;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuKind;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import io.merapi.scheduler.report.Inquiry;
import io.merapi.scheduler.report.Overview;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The real core among simulated objects and owners, on a clock that the test moves. Every bind of every scenario is checked
 * against the {@link Promises}.
 */
public final class World {
    private final Watches watches = new Watches();
    private final Store store = new Store(watches);
    private final Promises promises =
            new Promises(store.nodes.values(), store.queues.values(), store.jobs.values(), store.pods.values());
    private final Writes writes = new Writes(store, watches, promises);
    private final Owners owners = new Owners(store);
    private Scheduler scheduler = new Scheduler();
    private Instant now = Instant.parse("2026-01-01T00:00:00Z");
    private Instant wakeAt;
    private UnaryOperator<Change> defect = change -> change;
    private BooleanSupplier glitches = () -> false;

    public World() {
        add(SimQueue.queue("root"), SimQueue.queue("default"));
        set(new Change.PriorityClassSet("high", 100, false));
    }

    public World configure(String text) {
        return set(new Change.Configured(SchedulerConfig.parse(text)));
    }

    public World set(Change setting) {
        store.set(setting);
        return this;
    }

    /** Adds the nodes, or tells of a change to them. */
    public World add(SimNode... added) {
        Stream.of(added).forEach(store::put);
        return this;
    }

    public World nodes(int count, long cpu) {
        return add(IntStream.range(0, count)
                .mapToObj(index -> SimNode.node("n" + index, cpu))
                .toArray(SimNode[]::new));
    }

    public World add(SimQueue... added) {
        Stream.of(added).forEach(store::put);
        return this;
    }

    public World add(SimJob... added) {
        for (SimJob job : added) {
            job.created = requireNonNullElse(job.created, now);
            store.put(job);
        }
        return this;
    }

    /** Adds the kind or changes it. Its spec is JSON with single quotes. */
    public World gpuKind(String name, String spec) {
        store.put(read(
                "{'metadata': {'name': '%s', 'uid': '%s'}, 'spec': %s}".formatted(name, name, spec), GpuKind.class));
        return this;
    }

    public GpuKind gpuKind(String name) {
        return store.gpuKinds.get(name);
    }

    public World deleteGpuKind(String name) {
        store.deleteGpuKind(name);
        return this;
    }

    public World foreignPod(String node, SimTask task) {
        store.createForeignPod(node, task);
        return this;
    }

    /** A pod whose group need not exist. */
    public SimPod createPod(SimJob job, SimTask task, int index) {
        return store.createPod(job, task, index);
    }

    public World publish(SimPod pod) {
        store.put(pod);
        return this;
    }

    public World end(SimPod pod, String phase) {
        pod.phase = phase;
        return publish(pod);
    }

    public World finish(String job) {
        running(job).forEach(pod -> end(pod, "Succeeded"));
        return this;
    }

    public World delete(SimPod pod) {
        store.delete(pod);
        return this;
    }

    public World terminate(SimPod pod) {
        store.terminate(pod, now);
        return this;
    }

    public World deleteJob(String name) {
        podsOf(name).forEach(this::delete);
        return deleteGroup(name);
    }

    public World deleteGroup(String name) {
        store.deleteGroup(name);
        return this;
    }

    public World deleteNode(String name) {
        store.deleteNode(name);
        return this;
    }

    public World resume(String job) {
        job(job).paused = false;
        return this;
    }

    /** As an earlier scheduler may have left it. */
    public World admit(String job) {
        job(job).status = Json.object().put("phase", "Inqueue");
        return this;
    }

    /** Another client rewrites the group without its status. */
    public World eraseStatus(String job) {
        job(job).status = Json.object();
        return add(job(job));
    }

    public World refuseBinds(Predicate<SimPod> which) {
        writes.unbindable = which;
        return this;
    }

    /** The watches of pods and groups deliver in random pieces, in no common order. */
    public World lag(Random random) {
        watches.lag(random);
        return this;
    }

    /** Evicted pods stay, terminating, until {@link #letGo}. */
    public World lingering() {
        writes.lingers = true;
        return this;
    }

    public World letGo() {
        store.pods.values().stream().filter(pod -> pod.terminating).toList().forEach(this::delete);
        return this;
    }

    public World refuseEvictions(Predicate<SimPod> which) {
        writes.undeletable = which;
        return this;
    }

    public World refuseHolds() {
        writes.holdsWritten = false;
        return this;
    }

    public World acceptHolds() {
        writes.holdsWritten = true;
        return this;
    }

    /** The scheduler hears every change with one of the {@link Defects}. Without this or {@link #withGlitches}, a failure fails the test. */
    public World withDefect(UnaryOperator<Change> next) {
        defect = next;
        writes.expectsFailures = true;
        return this;
    }

    /** Says for each decision whether it throws halfway through its changes, with no object at fault. */
    public World withGlitches(BooleanSupplier when) {
        glitches = when;
        writes.expectsFailures = true;
        return this;
    }

    public List<Effect.ReportFailure> failures() {
        return writes.effects.stream()
                .filter(Effect.ReportFailure.class::isInstance)
                .map(Effect.ReportFailure.class::cast)
                .toList();
    }

    public World crashAfterBinds(int binds) {
        writes.bindsUntilCrash = binds;
        return this;
    }

    public World crashAfterDeletions(int deletions) {
        writes.deletionsUntilCrash = deletions;
        return this;
    }

    /** An object that one of the feeds reads, as JSON with single quotes. */
    public <T> T read(String json, Class<T> kind) {
        return Manifests.read((ObjectNode) Manifests.json(json), kind);
    }

    /** The names of the pods that have been evicted so far, in order. */
    public List<String> evicted() {
        return evictions().stream()
                .flatMap(evict -> evict.pods().stream())
                .map(ObjectRef::name)
                .toList();
    }

    public List<Effect.Evict> evictions() {
        return writes.effects.stream()
                .filter(Effect.Evict.class::isInstance)
                .map(Effect.Evict.class::cast)
                .toList();
    }

    public Instant now() {
        return now;
    }

    public World restart() {
        scheduler = new Scheduler();
        store.relist();
        return this;
    }

    /** Runs until nothing more happens at this instant. What the test did before is seen at once. */
    public World settle() {
        for (int round = 0; round == 0 || !watches.isEmpty(); round++) {
            assertThat(round).as("rounds without coming to rest").isLessThan(10_000);
            List<Change> changes = round == 0 ? watches.takeAll() : watches.takeSome();
            changes.replaceAll(defect);
            if (glitches.getAsBoolean()) {
                changes.add(changes.size() / 2, Defects.GLITCH);
            }
            Plan plan = scheduler.decide(changes, now);
            wakeAt = plan.wakeAt();
            if (!writes.carryOut(plan.effects(), now)) {
                restart();
            }
            owners.act();
        }
        Plan again = scheduler.decide(List.of(), now);
        assertThat(again.effects())
                .as("the writes of a decision with no new input")
                .isEmpty();
        return this;
    }

    public World after(int seconds) {
        Instant end = now.plusSeconds(seconds);
        for (settle(); !nextEvent().isAfter(end); settle()) {
            assertThat(nextEvent()).isAfter(now);
            now = nextEvent();
            store.pods.values().stream()
                    .filter(pod -> !endOf(pod).isAfter(now))
                    .toList()
                    .forEach(pod -> end(pod, "Succeeded"));
        }
        now = end;
        return this;
    }

    private Instant nextEvent() {
        return Stream.concat(
                        Stream.ofNullable(wakeAt), store.pods.values().stream().map(World::endOf))
                .min(Comparator.naturalOrder())
                .orElse(Instant.MAX);
    }

    private static Instant endOf(SimPod pod) {
        return pod.takesRoom() && pod.boundAt != null && pod.job.seconds > 0
                ? pod.boundAt.plusSeconds(pod.job.seconds)
                : Instant.MAX;
    }

    /**
     * Once it has said what there is to say, the scheduler writes nothing, also after a restart. It asks to be woken only minutes
     * later, as when a waiting gang will be due a reservation.
     */
    public World staysQuiet() {
        after(15);
        if (wakeAt != null) {
            assertThat(wakeAt).as("the next wake-up").isAfter(now.plusSeconds(120));
            assertThat(store.pods.values().stream().anyMatch(pod -> pod.node == null)
                            || store.jobs.values().stream()
                                    .anyMatch(job -> job.condition().equals("Unschedulable")))
                    .as("something waits")
                    .isTrue();
        }
        assertThat(effectsOf(() -> restart().after(60)))
                .as("writes after a restart")
                .filteredOn(effect -> !(effect instanceof Effect.WarnQueue || effect instanceof Effect.WarnPod))
                .isEmpty();
        return this;
    }

    public List<Effect> effectsOf(Runnable action) {
        int before = writes.effects.size();
        action.run();
        return List.copyOf(writes.effects.subList(before, writes.effects.size()));
    }

    public Promises promises() {
        return promises;
    }

    public Inquiry inquire(String job) {
        return scheduler.inquire(Manifests.NAMESPACE, job).orElseThrow();
    }

    public Overview overview() {
        return scheduler.overview();
    }

    public SimNode node(String name) {
        return store.nodes.get(name);
    }

    public SimQueue queue(String name) {
        return store.queues.get(name);
    }

    public SimJob job(String name) {
        return store.jobs.get(name);
    }

    public List<String> jobNames() {
        return List.copyOf(store.jobs.keySet());
    }

    public SimPod pod(String name) {
        return store.pods.get(name);
    }

    public List<SimPod> podsOf(String job) {
        return store.pods.values().stream()
                .filter(pod -> pod.job != null && pod.job.name.equals(job))
                .toList();
    }

    public List<SimPod> running(String job) {
        return podsOf(job).stream().filter(SimPod::takesRoom).toList();
    }

    public List<String> nodesOf(String job) {
        return running(job).stream().map(pod -> pod.node).toList();
    }

    public List<Long> cpuOf(String... names) {
        return Stream.of(names)
                .map(name -> promises.used(store.queues.get(name), "cpu"))
                .toList();
    }
}
