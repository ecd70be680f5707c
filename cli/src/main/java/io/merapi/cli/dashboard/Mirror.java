package io.merapi.cli.dashboard;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Wire;
import io.merapi.cli.files.Redaction;
import io.merapi.cli.kube.Api;
import io.merapi.cli.kube.Refusal;
import io.merapi.cli.kube.Survey;
import io.merapi.cli.state.Failure;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Snapshot;
import io.merapi.cli.state.Work;
import io.merapi.cli.views.NodeView;
import io.merapi.cli.views.QueueView;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows the cluster by watches, so that an open page costs the API server nothing. */
public final class Mirror {
    private static final Duration RETRY = Duration.ofSeconds(2);

    /** All that the page shows. {@code now} is the API server's time. */
    public record Picture(
            String server,
            String now,
            List<QueueView> queues,
            boolean shares,
            List<NodeView.Pool> pools,
            List<Work> jobs,
            List<String> notes) {}

    private final Api api;
    private final Survey survey;
    private final Snapshot.Setup setup;
    private final Map<Class<? extends HasMetadata>, Map<String, Item>> items = new ConcurrentHashMap<>();
    private final Map<Class<? extends HasMetadata>, String> troubles = new ConcurrentHashMap<>();
    private final AtomicBoolean changed = new AtomicBoolean();
    private @Nullable Picture picture;

    public Mirror(Api api, Survey survey) {
        this.api = api;
        this.survey = survey;
        this.setup = survey.snapshot().setup();
        survey.listings().forEach(this::replace);
    }

    /** The same object, until something has changed. */
    public synchronized Picture picture() {
        if (changed.getAndSet(false) || picture == null) {
            var cluster = new Snapshot(
                    api.now(),
                    setup,
                    items.values().stream()
                            .flatMap(kind -> kind.values().stream())
                            .toList());
            picture = new Picture(
                    api.server(),
                    Wire.time(cluster.time()),
                    QueueView.in(cluster, survey.isWhole()),
                    survey.isWhole(),
                    NodeView.pools(cluster),
                    Work.in(cluster),
                    Stream.concat(troubles.values().stream().distinct(), survey.notes().stream())
                            .toList());
        }
        return picture;
    }

    /** It does not return. */
    public void follow() throws InterruptedException {
        survey.listings().stream()
                .filter(listing -> !listing.version().isEmpty())
                .forEach(listing -> Thread.startVirtualThread(
                        () -> follow(listing.kind(), listing.namespace(), listing.version())));
        new CountDownLatch(1).await();
    }

    private void follow(Class<? extends HasMetadata> kind, String namespace, String first) {
        for (String version = first; !Thread.currentThread().isInterrupted(); ) {
            try {
                if (version.isEmpty()) {
                    Survey.Listing listing = Survey.list(api, kind, namespace);
                    replace(listing);
                    version = listing.version();
                }
                version = api.watch(kind, namespace, "", version, (type, object) -> {
                    Item item = Redaction.of(kind, object);
                    requireNonNull(items.get(kind)).compute(item.key(), (_, _) -> type.equals("DELETED") ? null : item);
                    changed.set(true);
                    return true;
                });
            } catch (Failure e) {
                // One who may list and not watch gets a list each time.
                if (!(e instanceof Refusal refusal && refusal.isForbidden())) {
                    troubles.put(kind, "This is out of date: " + e.getMessage());
                    changed.set(true);
                }
                version = "";
                LockSupport.parkNanos(RETRY.toNanos());
            }
        }
    }

    private void replace(Survey.Listing listing) {
        items.put(
                listing.kind(), listing.items().stream().collect(Collectors.toConcurrentMap(Item::key, item -> item)));
        troubles.remove(listing.kind());
        changed.set(true);
    }
}
