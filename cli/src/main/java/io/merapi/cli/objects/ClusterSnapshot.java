package io.merapi.cli.objects;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.inmemory.replica.SchedulerReplica;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.dra.DraApiFacts;
import io.merapi.scheduler.status.UsageSnapshot;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The objects of a cluster at one time, and its scheduler's settings. */
public final class ClusterSnapshot {
    /**
     * The schedulerName values that the scheduler serves, the text of its volcano-scheduler.conf, the names that it
     * reads from the vGPU device plugin's ConfigMap, and whether the API server serves it the DRA API.
     */
    public record SchedulerSettings(
            List<String> schedulerNames, String conf, VgpuResources vgpuResources, boolean draApiServed) {
        public static final SchedulerSettings BUILT_IN = new SchedulerSettings(
                List.of(Keys.SCHEDULER_NAME), SchedulerConfig.BUILT_IN, VgpuResources.DEFAULT, true);

        public SchedulerConfig config() {
            return SchedulerConfigParser.parse(conf).withVgpuResources(vgpuResources);
        }
    }

    private final Instant time;
    private final SchedulerSettings schedulerSettings;
    private final Set<String> schedulerNames;
    private final Map<Class<? extends HasMetadata>, Map<String, StoredObject>> byKind = new LinkedHashMap<>();

    /** Of two objects with the same kind, namespace and name, the later wins. */
    public ClusterSnapshot(Instant time, SchedulerSettings schedulerSettings, Collection<StoredObject> objects) {
        this.time = time;
        this.schedulerSettings = schedulerSettings;
        this.schedulerNames = Set.copyOf(schedulerSettings.schedulerNames());
        SchedulingKinds.ALL.forEach(kind -> byKind.put(kind, new LinkedHashMap<>()));
        objects.forEach(object -> of(object.kind()).put(object.key(), object));
    }

    public Instant time() {
        return time;
    }

    public SchedulerSettings schedulerSettings() {
        return schedulerSettings;
    }

    public Collection<StoredObject> all(Class<? extends HasMetadata> kind) {
        return Collections.unmodifiableCollection(of(kind).values());
    }

    public List<StoredObject> all() {
        return byKind.values().stream()
                .flatMap(objects -> objects.values().stream())
                .toList();
    }

    public Optional<StoredObject> find(Class<? extends HasMetadata> kind, String key) {
        return Optional.ofNullable(of(kind).get(key));
    }

    private Map<String, StoredObject> of(Class<? extends HasMetadata> kind) {
        return requireNonNull(byKind.get(kind));
    }

    /**
     * The scheduler's reduced form of the object, or empty if it cannot be parsed. It is computed once for all
     * simulations.
     */
    public Optional<Change> factsOf(StoredObject object) {
        return SchedulerReplica.factsOf(object, schedulerNames);
    }

    public <F> Stream<F> facts(Class<? extends HasMetadata> kind, Class<F> type) {
        return all(kind).stream()
                .flatMap(object -> factsOf(object).stream())
                .filter(type::isInstance)
                .map(type::cast);
    }

    /** A scheduler that has been given this cluster, and has run one cycle. */
    public Scheduler scheduler() {
        return schedulerOf(changes());
    }

    /** What the scheduler charges for the pods on the nodes. The waiting pods are left out, to save placing them. */
    public UsageSnapshot usage() {
        return schedulerOf(changes().stream()
                        .filter(change -> !(change instanceof PodGroupFacts group
                                        && group.status().phase() == PodGroupPhase.PENDING)
                                && !(change instanceof PodFacts pod
                                        && pod.node().isEmpty()))
                        .toList())
                .usage();
    }

    private Scheduler schedulerOf(List<Change> changes) {
        var scheduler = new Scheduler();
        scheduler.decide(changes, time);
        return scheduler;
    }

    /** The input that a scheduler would get from its configuration and its first lists. */
    private List<Change> changes() {
        return Stream.concat(
                        Stream.of(
                                new Change.ConfigLoaded(schedulerSettings.config()),
                                new Change.DevicesChanged(new DraApiFacts(schedulerSettings.draApiServed()))),
                        all().stream().flatMap(object -> factsOf(object).stream()))
                .toList();
    }
}
