package io.merapi.cli.dashboard;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.redaction.ObjectRedactor;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The dashboard's copy of the cluster, kept current by watches, so that an open page causes no requests to the API
 * server.
 */
public final class ClusterWatchCache implements ClusterSource {
    private static final Duration RETRY_DELAY = Duration.ofSeconds(2);

    private final ResourceClient client;
    private final ClusterLister listing;
    private final Map<Class<? extends HasMetadata>, Map<String, StoredObject>> objects = new ConcurrentHashMap<>();
    private final Map<Class<? extends HasMetadata>, String> watchErrors = new ConcurrentHashMap<>();
    private final AtomicBoolean changed = new AtomicBoolean();
    private @Nullable ClusterView view;

    public ClusterWatchCache(ResourceClient client, ClusterLister listing) {
        this.client = client;
        this.listing = listing;
        listing.listings().forEach(this::replace);
    }

    /** The same view is returned until an object has changed. */
    @Override
    public synchronized ClusterView current() {
        if (changed.getAndSet(false) || view == null) {
            view = new ClusterView(
                    client.server(),
                    listing.with(listing.listings().stream()
                            .map(first -> new ClusterLister.KindListing(
                                    first.kind(),
                                    first.namespace(),
                                    first.resourceVersion(),
                                    first.complete(),
                                    List.copyOf(requireNonNull(objects.get(first.kind()))
                                            .values())))
                            .toList()));
        }
        return view;
    }

    @Override
    public Optional<ResourceClient> client() {
        return Optional.of(client);
    }

    @Override
    public ConnectionStatus status() {
        return new ConnectionStatus(
                client.now().toString(),
                "",
                watchErrors.values().stream().findFirst().orElse(""));
    }

    /** Watches every kind that could be listed. It never returns. */
    public void watch() throws InterruptedException {
        listing.listings().stream()
                .filter(ofKind -> !ofKind.resourceVersion().isEmpty())
                .forEach(ofKind -> Thread.startVirtualThread(
                        () -> watch(ofKind.kind(), ofKind.namespace(), ofKind.resourceVersion())));
        new CountDownLatch(1).await();
    }

    private void watch(Class<? extends HasMetadata> kind, String namespace, String firstVersion) {
        for (String version = firstVersion; !Thread.currentThread().isInterrupted(); ) {
            try {
                if (version.isEmpty()) {
                    ClusterLister.KindListing ofKind = ClusterLister.list(client, kind, namespace);
                    replace(ofKind);
                    version = ofKind.resourceVersion();
                }
                version = client.watch(kind, namespace, "", version, (type, object) -> {
                    StoredObject redacted = ObjectRedactor.redact(kind, object);
                    requireNonNull(objects.get(kind))
                            .compute(redacted.key(), (_, _) -> type.equals("DELETED") ? null : redacted);
                    changed.set(true);
                    return true;
                });
            } catch (CommandException e) {
                // A user who may list but not watch is served by listing again after each delay, which is no error.
                if (!(e instanceof ApiStatusException apiStatusException && apiStatusException.isForbidden())) {
                    watchErrors.put(kind, "This is out of date: " + e.getMessage());
                    changed.set(true);
                }
                version = "";
                LockSupport.parkNanos(RETRY_DELAY.toNanos());
            }
        }
    }

    private void replace(ClusterLister.KindListing ofKind) {
        objects.put(
                ofKind.kind(),
                ofKind.objects().stream().collect(Collectors.toConcurrentMap(StoredObject::key, object -> object)));
        watchErrors.remove(ofKind.kind());
        changed.set(true);
    }
}
