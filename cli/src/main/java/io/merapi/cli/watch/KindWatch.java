package io.merapi.cli.watch;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ClusterLister.KindListing;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.redaction.ObjectRedactor;
import io.merapi.client.transport.ApiPath;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Keeps the objects of one kind current, as far as the user may see them: in all namespaces, in one, or not at all.
 * That follows the user's rights as they change.
 */
public final class KindWatch implements Runnable {
    /** The first watch after a gap is this short, since the objects count as current only when it has ended. */
    private static final Duration CATCH_UP_LIFETIME = Duration.ofSeconds(1);

    private static final Duration PAGE_TIMEOUT = Duration.ofSeconds(55);
    private static final Duration UNSERVED_RETRY_DELAY = Duration.ofMinutes(1);

    /** It is called on the watch's thread. */
    public interface Listener {
        void objectChanged();

        /** More or less of the kind is visible than before, or the objects are current again after a gap. */
        void accessChanged();
    }

    private final ResourceClient client;
    private final Class<? extends HasMetadata> kind;
    private final String fallbackNamespace;
    private final WatchTiming timing;
    private final Listener listener;

    /** In the order of their keys, so that the same objects always give the same listing. */
    private Map<String, StoredObject> objects = new TreeMap<>();
    /** The last list, without its objects. */
    private volatile KindListing scope;
    /** The resourceVersion to watch from, or empty if there is none. */
    private String version;

    private volatile Moment confirmed;
    private volatile String failure = "";

    /** @param fallbackNamespace where to look if the user may not list the kind in all namespaces */
    public KindWatch(
            ResourceClient client, KindListing first, String fallbackNamespace, WatchTiming timing, Listener listener) {
        this.client = client;
        this.kind = first.kind();
        this.fallbackNamespace = fallbackNamespace;
        this.timing = timing;
        this.listener = listener;
        this.scope = withObjects(first, List.of());
        this.version = first.resourceVersion();
        this.confirmed = now();
        first.objects().forEach(object -> objects.put(object.key(), object));
    }

    public synchronized KindListing listing() {
        return withObjects(scope, List.copyOf(objects.values()));
    }

    /** The API server's time up to which every change is known to have arrived. */
    public Instant currentAt() {
        return isServed(scope) ? confirmed.serverTime() : client.now();
    }

    /** Why the objects are out of date, if they are. */
    public Optional<String> problem() {
        if (!isServed(scope)) {
            return Optional.empty();
        }
        return Optional.of(failure)
                .filter(text -> !text.isEmpty())
                .or(() -> Optional.of("waiting for the API server at " + client.server())
                        .filter(_ -> isOlderThan(timing.maxAge())));
    }

    /** Runs until its thread is interrupted. */
    @Override
    public void run() {
        try {
            while (!Thread.currentThread().isInterrupted()) {
                Thread.sleep(tryToRefresh());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private Duration tryToRefresh() {
        try {
            return refresh();
        } catch (CommandException e) {
            failure = String.valueOf(e.getMessage());
        } catch (RuntimeException e) {
            failure = "cannot read the " + SchedulingKinds.kubectlPlural(kind) + ": " + e;
            version = "";
        }
        return timing.retryDelay();
    }

    /** Lists or watches once, and returns how long to wait before the next time. */
    private Duration refresh() {
        if (!version.isEmpty() && (scope.complete() || !mayList(""))) {
            try {
                return watch();
            } catch (ApiStatusException e) {
                if (!e.isForbidden() && !e.isNotFound() && !e.isGone()) {
                    throw e;
                }
                // The list tells whether the user has lost the right to see the kind, or only may not watch it.
                list();
                return timing.retryDelay();
            }
        }
        Moment asked = now();
        if (isHidden(scope) && !mayList("") && !(SchedulingKinds.isNamespaced(kind) && mayList(fallbackNamespace))) {
            confirm(asked);
            return timing.lifetime();
        }
        list();
        return isServed(scope) ? Duration.ZERO : UNSERVED_RETRY_DELAY;
    }

    private Duration watch() {
        Duration lifetime = failure.isEmpty() && !isOlderThan(timing.grace()) ? timing.lifetime() : CATCH_UP_LIFETIME;
        Moment started = now();
        version = client.inBackground(lifetime.plus(timing.grace()))
                .watch(kind, scope.namespace(), "", version, lifetime, this::apply);
        Duration took = started.until(now());
        if (!version.isEmpty()) {
            // A process that was paused reads the end of the watch long after the API server has sent it.
            confirm(started.plus(took.compareTo(lifetime) < 0 ? took : lifetime));
        }
        // A proxy or a server that ends each watch at once is not asked again at once.
        return took.compareTo(CATCH_UP_LIFETIME) < 0 ? CATCH_UP_LIFETIME.minus(took) : Duration.ZERO;
    }

    private boolean apply(String type, ObjectNode json) {
        StoredObject object = ObjectRedactor.redact(kind, json);
        synchronized (this) {
            objects.compute(object.key(), (_, _) -> type.equals("DELETED") ? null : object);
        }
        // If the stream breaks, the next watch must not repeat this event.
        version = versionOf(object);
        listener.objectChanged();
        return true;
    }

    /** This has a short timeout, which a whole list cannot have. A kind that is not served is not forbidden. */
    private boolean mayList(String namespace) {
        try {
            client.inBackground(timing.grace()).get(ApiPath.of(kind, namespace) + "?limit=1");
            return true;
        } catch (ApiStatusException e) {
            if (!e.isForbidden() && !e.isNotFound()) {
                throw e;
            }
            return e.isNotFound();
        }
    }

    private void list() {
        Moment asked = now();
        KindListing listed = ClusterLister.list(client.inBackground(PAGE_TIMEOUT), kind, fallbackNamespace);
        boolean sameAccess = listed.complete() == scope.complete()
                && listed.resourceVersion().isEmpty() == scope.resourceVersion().isEmpty();
        if (replace(listed)) {
            listener.objectChanged();
        }
        if (!sameAccess) {
            listener.accessChanged();
        }
        version = listed.resourceVersion();
        confirm(asked);
    }

    /** Returns whether an object has changed. One that has not is kept, with what has been derived from it. */
    private synchronized boolean replace(KindListing listed) {
        Map<String, StoredObject> old = objects;
        objects = new TreeMap<>();
        for (StoredObject object : listed.objects()) {
            StoredObject known = old.get(object.key());
            objects.put(object.key(), known != null && versionOf(known).equals(versionOf(object)) ? known : object);
        }
        scope = withObjects(listed, List.of());
        return !objects.equals(old);
    }

    private void confirm(Moment moment) {
        // The listener is told first, so that nobody is handed the old objects as current.
        if (problem().isPresent()) {
            listener.accessChanged();
        }
        confirmed = moment;
        failure = "";
    }

    private boolean isOlderThan(Duration age) {
        return confirmed.until(now()).compareTo(age) > 0;
    }

    private Moment now() {
        return Moment.now(client.now());
    }

    private static String versionOf(StoredObject object) {
        return object.text("/metadata/resourceVersion");
    }

    private static boolean isServed(KindListing listing) {
        return !listing.complete() || !listing.resourceVersion().isEmpty();
    }

    private static boolean isHidden(KindListing listing) {
        return !listing.complete() && listing.resourceVersion().isEmpty();
    }

    private static KindListing withObjects(KindListing listing, List<StoredObject> objects) {
        return new KindListing(
                listing.kind(), listing.namespace(), listing.resourceVersion(), listing.complete(), objects);
    }
}
