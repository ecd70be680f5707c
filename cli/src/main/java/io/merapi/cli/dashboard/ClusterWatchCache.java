package io.merapi.cli.dashboard;

import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.watch.KindWatch;
import io.merapi.cli.watch.WatchTiming;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The dashboard's copy of the cluster, kept current by watches, so that any number of open pages cause no more requests
 * to the API server than none.
 */
public final class ClusterWatchCache implements ClusterSource {
    /**
     * A large cluster changes all the time, and what the routes derive from a view costs in proportion to its objects.
     * So a view is kept for this long for each object: 1 second for 20,000 of them.
     */
    private static final Duration VIEW_LIFETIME_PER_OBJECT = Duration.ofNanos(50_000);

    private static final Duration MAX_VIEW_LIFETIME = Duration.ofSeconds(5);
    private static final Duration SETTINGS_INTERVAL = Duration.ofMinutes(1);

    private final ResourceClient client;
    private final WatchTiming timing;
    private final List<KindWatch> watches;
    private final AtomicBoolean objectChanged = new AtomicBoolean();
    private final AtomicBoolean viewIsObsolete = new AtomicBoolean();
    private final Semaphore accessChanges = new Semaphore(0);
    /** Only the scheduler's settings in it are used. */
    private volatile ClusterLister settings;

    private @Nullable ClusterView view;
    private long viewKeptUntilNanos;

    /** @param namespace where to look for a kind that the user may not list in all namespaces */
    public ClusterWatchCache(ResourceClient client, ClusterLister listing, String namespace, WatchTiming timing) {
        this.client = client;
        this.timing = timing;
        this.settings = listing.with(List.of());
        var listener = new KindWatch.Listener() {
            @Override
            public void objectChanged() {
                objectChanged.set(true);
            }

            @Override
            public void accessChanged() {
                viewIsObsolete.set(true);
                accessChanges.release();
            }
        };
        this.watches = listing.listings().stream()
                .map(first -> new KindWatch(client, first, namespace, timing, listener))
                .toList();
    }

    @Override
    public synchronized ClusterView current() {
        if (viewIsObsolete.getAndSet(false)
                || view == null
                || (objectChanged.get() && System.nanoTime() - viewKeptUntilNanos >= 0)) {
            objectChanged.set(false);
            List<ClusterLister.KindListing> listings = listings();
            long objects = listings.stream()
                    .mapToLong(ofKind -> ofKind.objects().size())
                    .sum();
            view = new ClusterView(client.server(), settings.with(listings));
            viewKeptUntilNanos = System.nanoTime()
                    + Math.min(VIEW_LIFETIME_PER_OBJECT.toNanos() * objects, MAX_VIEW_LIFETIME.toNanos());
        }
        return view;
    }

    private List<ClusterLister.KindListing> listings() {
        return watches.stream().map(KindWatch::listing).toList();
    }

    @Override
    public Optional<ResourceClient> client() {
        return Optional.of(client);
    }

    @Override
    public ConnectionStatus status() {
        Instant now = client.now();
        return new ConnectionStatus(
                now.toString(),
                watches.stream()
                        .map(KindWatch::currentAt)
                        .min(Comparator.naturalOrder())
                        .orElse(now)
                        .toString(),
                watches.stream()
                        .flatMap(watch -> watch.problem().stream())
                        .findFirst()
                        .orElse(""));
    }

    /** Keeps the copy current until this thread is interrupted. */
    public void watch() throws InterruptedException {
        List<Thread> threads = watches.stream()
                .map(watch -> Thread.ofPlatform().daemon().start(watch))
                .toList();
        try {
            while (true) {
                var _ = accessChanges.tryAcquire(SETTINGS_INTERVAL.toSeconds(), TimeUnit.SECONDS);
                accessChanges.drainPermits();
                readSettingsAgain();
            }
        } finally {
            threads.forEach(Thread::interrupt);
        }
    }

    /** The new view that follows also updates what depends on the time, in a cluster where no object changes. */
    private void readSettingsAgain() {
        try {
            if (status().problem().isEmpty()) {
                settings = new ClusterLister(client.inBackground(timing.grace()), listings()).with(List.of());
                objectChanged.set(true);
            }
        } catch (CommandException noAnswer) {
            // The last settings stay in use. If the API server does not answer, the watches report that.
        }
    }
}
