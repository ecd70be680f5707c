package io.merapi.cli.apiserver;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.usage.UsageRecord;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.redaction.ObjectRedactor;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.ConfigException;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.VgpuSettings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Lists several kinds of a live cluster in parallel, as far as the user's RBAC permissions allow, and notes what was
 * forbidden.
 */
public final class ClusterLister {
    public static final String CONFIG_MAP = "merapi-scheduler-configmap";
    /** The chart's copy of that ConfigMap without credentials, which ordinary users may read. */
    private static final String PUBLIC_CONFIG_MAP = "merapi-scheduler-public";

    public static final String CONF_KEY = "volcano-scheduler.conf";

    /**
     * The redacted objects of one kind.
     *
     * @param namespace empty if all namespaces were listed
     * @param resourceVersion empty if the kind could not be listed
     * @param complete whether no object of the kind is hidden from the user
     */
    public record KindListing(
            Class<? extends HasMetadata> kind,
            String namespace,
            String resourceVersion,
            boolean complete,
            List<StoredObject> objects) {}

    private final Supplier<Instant> clock;
    private final OwnerLookup owners;
    private final List<KindListing> listings;
    private final List<String> notesOnSettings = new ArrayList<>();
    private final ClusterSnapshot.SchedulerSettings schedulerSettings;

    /** A kind that the user may not list in all namespaces is listed in {@code namespace} only. */
    public ClusterLister(ResourceClient client, List<Class<? extends HasMetadata>> kinds, String namespace) {
        this(client, listInParallel(client, kinds, namespace));
    }

    /** Takes kinds that have been listed already, and reads the scheduler's settings. */
    public ClusterLister(ResourceClient client, List<KindListing> listings) {
        this.clock = client::now;
        this.listings = listings;
        this.owners = new OwnerLookup(client);
        owners.readOwnersOf(objects());
        schedulerSettings =
                showsAllGroups() ? readSchedulerSettings(client) : ClusterSnapshot.SchedulerSettings.BUILT_IN;
    }

    private ClusterLister(
            Supplier<Instant> clock,
            List<KindListing> listings,
            ClusterSnapshot.SchedulerSettings settings,
            OwnerLookup owners) {
        this.clock = clock;
        this.owners = owners;
        this.listings = listings;
        this.schedulerSettings = settings;
    }

    /** What a user who may list everything would get from a cluster that is like the snapshot. */
    public static ClusterLister of(ClusterSnapshot snapshot) {
        return new ClusterLister(
                snapshot::time,
                SchedulingKinds.ALL.stream()
                        .map(kind -> new KindListing(kind, "", "0", true, List.copyOf(snapshot.all(kind))))
                        .toList(),
                snapshot.schedulerSettings(),
                new OwnerLookup(null));
    }

    /** A copy with newer listings, such as those that watches have kept current. It waits for no request. */
    public ClusterLister with(List<KindListing> newer) {
        var copy = new ClusterLister(clock, newer, schedulerSettings, owners);
        owners.readInBackground(copy::objects);
        copy.notesOnSettings.addAll(notesOnSettings);
        return copy;
    }

    private static List<KindListing> listInParallel(
            ResourceClient client, List<Class<? extends HasMetadata>> kinds, String namespace) {
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            return kinds.stream()
                    .map(kind -> CompletableFuture.supplyAsync(() -> list(client, kind, namespace), threads))
                    .toList()
                    .stream()
                    .map(CompletableFuture::join)
                    .toList();
        } catch (CompletionException e) {
            throw e.getCause() instanceof CommandException commandException ? commandException : e;
        }
    }

    public static KindListing list(ResourceClient client, Class<? extends HasMetadata> kind, String fallback) {
        for (String namespace : SchedulingKinds.isNamespaced(kind) ? List.of("", fallback) : List.of("")) {
            var objects = new ArrayList<StoredObject>();
            try {
                return new KindListing(
                        kind,
                        namespace,
                        client.list(
                                kind,
                                namespace,
                                kind == UsageRecord.class ? UsageRecordLister.DECAYED : "",
                                object -> objects.add(ObjectRedactor.redact(kind, object))),
                        namespace.isEmpty(),
                        objects);
            } catch (ApiStatusException e) {
                if (e.isNotFound() && !SchedulingKinds.REQUIRED.contains(kind)) {
                    return new KindListing(kind, "", "", true, List.of());
                } else if (!e.isForbidden()) {
                    throw e;
                }
            }
        }
        return new KindListing(kind, fallback, "", false, List.of());
    }

    /** Looks in merapi-system first, and then in all namespaces. */
    public static Optional<StoredObject> findSchedulerConfigMap(ResourceClient client) {
        return findBesideScheduler(client, CONFIG_MAP);
    }

    private static Optional<StoredObject> findBesideScheduler(ResourceClient client, String name) {
        try {
            return Optional.of(client.get(ConfigMap.class, "merapi-system", name));
        } catch (ApiStatusException elsewhere) {
            try {
                // Any tenant can create a ConfigMap of that name, so only one beside a scheduler's Lease is trusted.
                return client.list(ConfigMap.class, "", ResourceClient.nameSelector(name)).stream()
                        .filter(map -> !client.list(
                                        Lease.class, map.namespace(), ResourceClient.nameSelector("merapi-scheduler"))
                                .isEmpty())
                        .findFirst();
            } catch (ApiStatusException e) {
                return Optional.empty();
            }
        }
    }

    private ClusterSnapshot.SchedulerSettings readSchedulerSettings(ResourceClient client) {
        Optional<StoredObject> found =
                findSchedulerConfigMap(client).or(() -> findBesideScheduler(client, PUBLIC_CONFIG_MAP));
        if (found.isEmpty()) {
            notesOnSettings.add("The ConfigMap " + CONFIG_MAP
                    + " cannot be read, so the scheduler's built-in configuration is assumed.");
            return new ClusterSnapshot.SchedulerSettings(
                    List.of(Keys.SCHEDULER_NAME),
                    SchedulerConfig.BUILT_IN,
                    readVgpuResources(client, VgpuSettings.DEFAULT),
                    isDraApiServed());
        }
        List<String> names = WireValues.splitList(
                WireValues.textOr(found.get().text("/data/scheduler-names"), Keys.SCHEDULER_NAME), ",");
        String conf = found.get().text("/data/" + CONF_KEY);
        try {
            VgpuResources vgpuResources =
                    readVgpuResources(client, SchedulerConfigParser.parse(conf).vgpu());
            return new ClusterSnapshot.SchedulerSettings(
                    names, ObjectRedactor.redactSchedulerConf(conf), vgpuResources, isDraApiServed());
        } catch (ConfigException e) {
            notesOnSettings.add(
                    "The scheduler's configuration is wrong at " + e.getMessage() + ". The built-in one is assumed.");
            return new ClusterSnapshot.SchedulerSettings(
                    names, SchedulerConfig.BUILT_IN, readVgpuResources(client, VgpuSettings.DEFAULT), isDraApiServed());
        }
    }

    /** True also if the user may not list ResourceClaims, since the API server does not say then. */
    private boolean isDraApiServed() {
        return listings.stream()
                .noneMatch(listing -> listing.kind() == ResourceClaim.class
                        && listing.complete()
                        && listing.resourceVersion().isEmpty());
    }

    /** The device plugin's ConfigMap is read only in a cluster that has vGPU nodes. */
    private VgpuResources readVgpuResources(ResourceClient client, VgpuSettings settings) {
        if (listings.stream()
                .filter(listing -> listing.kind() == Node.class)
                .flatMap(listing -> listing.objects().stream())
                .allMatch(node -> node.annotation(VgpuKeys.REGISTER).isEmpty())) {
            return VgpuResources.DEFAULT;
        }
        ObjectRef configMap = settings.configMap();
        try {
            return VgpuResources.parse(client.get(ConfigMap.class, configMap.namespace(), configMap.name())
                    .text("/data/" + VgpuResources.CONFIG_KEY));
        } catch (ApiStatusException | IllegalArgumentException e) {
            if (!(e instanceof ApiStatusException status && status.isNotFound())) {
                notesOnSettings.add(
                        "The ConfigMap " + configMap + " cannot be read, so the default vGPU resources are assumed.");
            }
            return VgpuResources.DEFAULT;
        }
    }

    public List<KindListing> listings() {
        return listings;
    }

    /** Whether every kind that a simulation requires was listed in all namespaces. */
    public boolean isComplete() {
        return listings.stream()
                .allMatch(listing -> listing.complete() || !SchedulingKinds.REQUIRED.contains(listing.kind()));
    }

    /** Whether the nodes, the queues and the PodGroups of all namespaces are known, though their pods may not be. */
    public boolean showsAllGroups() {
        return Stream.of(Node.class, Queue.class, PodGroup.class).allMatch(kind -> shows(kind, ""));
    }

    /** Whether some pods are hidden, but the PodGroups from which they can be estimated are not. */
    public boolean showsGroupsWithoutPods() {
        return showsAllGroups() && !showsPodsOf("");
    }

    /** Whether no object of the kind is hidden in the namespace. With an empty one, in the whole cluster. */
    public boolean shows(Class<? extends HasMetadata> kind, String namespace) {
        return listings.stream()
                .filter(listing -> listing.kind() == kind)
                .allMatch(listing -> listing.complete()
                        || (!listing.resourceVersion().isEmpty()
                                && listing.namespace().equals(namespace)));
    }

    public boolean showsPodsOf(String namespace) {
        return shows(Pod.class, namespace);
    }

    /** Fails, naming the role to ask for, if the user may not list this cluster-scoped kind. */
    public void require(Class<? extends HasMetadata> kind) {
        if (!shows(kind, "")) {
            throw new CommandException("you may not list " + HasMetadata.getFullResourceName(kind) + ". "
                    + String.join(" ", missingRoles()));
        }
    }

    /** A sentence for each of the chart's roles that would show the user more of these kinds. */
    public List<String> missingRoles() {
        Map<String, List<String>> byRole = new TreeMap<>();
        for (KindListing listing : listings) {
            String resource = HasMetadata.getFullResourceName(listing.kind());
            if (!listing.complete()) {
                ShippedRoles.granting("list", resource, true)
                        .or(() -> ShippedRoles.granting("list", resource, false)
                                .filter(_ -> listing.resourceVersion().isEmpty() && listing.kind() == Job.class))
                        .ifPresent(role -> byRole.computeIfAbsent(role, _ -> new ArrayList<>())
                                .add(SchedulingKinds.kubectlPlural(listing.kind())));
            }
        }
        return byRole.entrySet().stream()
                .map(role -> ShippedRoles.adviceToList(
                        role.getValue().stream().distinct().toList(), role.getKey()))
                .toList();
    }

    public List<String> notes() {
        var notes = new ArrayList<String>();
        List<String> hidden = listings.stream()
                .filter(listing ->
                        !listing.complete() && (isComplete() || SchedulingKinds.REQUIRED.contains(listing.kind())))
                .map(listing -> SchedulingKinds.kubectlPlural(listing.kind())
                        + (listing.resourceVersion().isEmpty() ? "" : " of other namespaces"))
                .distinct()
                .toList();
        if (!hidden.isEmpty()) {
            notes.add("Hidden from you: " + String.join(", ", hidden) + ".");
            notes.addAll(missingRoles());
        }
        notes.addAll(notesOnSettings);
        return List.copyOf(notes);
    }

    public ClusterSnapshot.SchedulerSettings schedulerSettings() {
        return schedulerSettings;
    }

    public ClusterSnapshot snapshot() {
        return new ClusterSnapshot(clock.get(), schedulerSettings, owners.withKnownOwners(objects()));
    }

    private List<StoredObject> objects() {
        // A kind that is served in several versions lists each object in all of them.
        var seen = new HashSet<String>();
        return listings.stream()
                .flatMap(listing -> listing.objects().stream())
                .filter(object -> object.uid().isEmpty() || seen.add(object.uid()))
                .toList();
    }

    public ClusterSnapshot completeSnapshot() {
        if (!isComplete()) {
            throw new CommandException(
                    "this needs the right to list the whole cluster's nodes, queues, podgroups, vcjobs and pods. "
                            + String.join(" ", notes()));
        }
        return snapshot();
    }
}
