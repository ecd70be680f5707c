package io.merapi.cli.kube;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.merapi.api.Keys;
import io.merapi.api.Wire;
import io.merapi.cli.files.Redaction;
import io.merapi.cli.state.Failure;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Kinds;
import io.merapi.cli.state.Snapshot;
import io.merapi.scheduler.config.ConfigException;
import io.merapi.scheduler.config.SchedulerConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;

/** What the user may see of a live cluster. */
public final class Survey {
    public static final String CONFIG_MAP = "merapi-scheduler-configmap";
    public static final String CONF = "volcano-scheduler.conf";

    /** {@code namespace} is empty for the whole cluster, and {@code version} for a kind that could not be listed. */
    public record Listing(
            Class<? extends HasMetadata> kind, String namespace, String version, boolean whole, List<Item> items) {}

    private final Api api;
    private final List<Listing> listings;
    private final List<String> notes = new ArrayList<>();
    private final Snapshot.Setup setup;

    /** Of a kind that is forbidden in the cluster, it takes what is in the namespace. */
    public Survey(Api api, List<Class<? extends HasMetadata>> kinds, String namespace) {
        this.api = api;
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            listings = kinds.stream()
                    .map(kind -> CompletableFuture.supplyAsync(() -> list(api, kind, namespace), threads))
                    .toList()
                    .stream()
                    .map(CompletableFuture::join)
                    .toList();
        } catch (CompletionException e) {
            throw e.getCause() instanceof Failure failure ? failure : e;
        }
        List<String> hidden = listings.stream()
                .filter(listing -> !listing.whole() && (isWhole() || Kinds.ESSENTIAL.contains(listing.kind())))
                .map(listing -> HasMetadata.getPlural(listing.kind())
                        + (listing.version().isEmpty() ? "" : " of other namespaces"))
                .toList();
        if (!hidden.isEmpty()) {
            notes.add("Hidden from you: " + String.join(", ", hidden) + ".");
        }
        setup = isWhole() ? readSetup() : Snapshot.Setup.BUILT_IN;
    }

    public static Listing list(Api api, Class<? extends HasMetadata> kind, String fallback) {
        for (String namespace : Kinds.isNamespaced(kind) ? List.of("", fallback) : List.of("")) {
            var items = new ArrayList<Item>();
            try {
                return new Listing(
                        kind,
                        namespace,
                        api.list(kind, namespace, "", object -> items.add(Redaction.of(kind, object))),
                        namespace.isEmpty(),
                        items);
            } catch (Refusal e) {
                if (e.isNotFound() && !Kinds.ESSENTIAL.contains(kind)) {
                    return new Listing(kind, "", "", true, List.of());
                } else if (!e.isForbidden()) {
                    throw e;
                }
            }
        }
        return new Listing(kind, fallback, "", false, List.of());
    }

    /** In the chart's usual namespace, or else in whichever has one. */
    public static Optional<Item> configMap(Api api) {
        try {
            return Optional.of(api.get(ConfigMap.class, "merapi-system", CONFIG_MAP));
        } catch (Refusal elsewhere) {
            try {
                // Anyone can make one of that name, but only the chart's comes with a scheduler's lease.
                return api.list(ConfigMap.class, "", Api.named(CONFIG_MAP)).stream()
                        .filter(map -> !api.list(Lease.class, map.namespace(), Api.named("merapi-scheduler"))
                                .isEmpty())
                        .findFirst();
            } catch (Refusal e) {
                return Optional.empty();
            }
        }
    }

    private Snapshot.Setup readSetup() {
        Optional<Item> found = configMap(api);
        if (found.isEmpty()) {
            notes.add("The ConfigMap " + CONFIG_MAP
                    + " cannot be read, so the scheduler's built-in configuration is assumed.");
            return Snapshot.Setup.BUILT_IN;
        }
        List<String> names = Wire.items(Wire.text(found.get().text("/data/scheduler-names"), Keys.SCHEDULER_NAME), ",");
        String conf = found.get().text("/data/" + CONF);
        try {
            SchedulerConfig.parse(conf);
            return new Snapshot.Setup(names, Redaction.conf(conf));
        } catch (ConfigException e) {
            notes.add("The scheduler's configuration is wrong at " + e.getMessage() + ". The built-in one is assumed.");
            return new Snapshot.Setup(names, SchedulerConfig.BUILT_IN);
        }
    }

    public List<Listing> listings() {
        return listings;
    }

    /** Whether there is enough to run the scheduler on. */
    public boolean isWhole() {
        return listings.stream().allMatch(listing -> listing.whole() || !Kinds.ESSENTIAL.contains(listing.kind()));
    }

    public List<String> notes() {
        return List.copyOf(notes);
    }

    public Snapshot snapshot() {
        return new Snapshot(
                api.now(),
                setup,
                listings.stream().flatMap(listing -> listing.items().stream()).toList());
    }

    public Snapshot wholeSnapshot() {
        if (!isWhole()) {
            throw new Failure(
                    "this needs the right to list the whole cluster's nodes, queues, podgroups, vcjobs and pods. "
                            + String.join(" ", notes));
        }
        return snapshot();
    }
}
