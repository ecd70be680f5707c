package io.merapi.cli.dashboard;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.WireValues;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.estimate.EstimatedCluster;
import io.merapi.cli.jobs.JobDevices;
import io.merapi.cli.nodes.NodeSummary;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.queues.QueueSummary;
import io.merapi.cli.redaction.ObjectRedactor;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.status.UsageSnapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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
public final class ClusterWatchCache {
    private static final Duration RETRY_DELAY = Duration.ofSeconds(2);

    /**
     * The JSON that page.js renders.
     *
     * @param now the API server's time
     * @param shares whether the user can see enough of the cluster for deserved shares to be computed
     * @param jobDevices the GPUs and devices of each job that has any, in words, by {@link JobSummary#id}
     */
    public record PageData(
            String server,
            String now,
            List<QueueSummary> queues,
            boolean shares,
            List<NodeSummary.NodeGroupSummary> pools,
            List<JobSummary> jobs,
            Map<String, String> jobDevices,
            List<String> notes) {}

    private final ResourceClient client;
    private final ClusterLister listing;
    private final ClusterSnapshot.SchedulerSettings schedulerSettings;
    private final Map<Class<? extends HasMetadata>, Map<String, StoredObject>> objects = new ConcurrentHashMap<>();
    private final Map<Class<? extends HasMetadata>, String> watchErrors = new ConcurrentHashMap<>();
    private final AtomicBoolean changed = new AtomicBoolean();
    private @Nullable PageData pageData;

    public ClusterWatchCache(ResourceClient client, ClusterLister listing) {
        this.client = client;
        this.listing = listing;
        this.schedulerSettings = listing.snapshot().schedulerSettings();
        listing.listings().forEach(this::replace);
    }

    /** The data is computed again only after an object has changed. */
    public synchronized PageData pageData() {
        if (changed.getAndSet(false) || pageData == null) {
            var cluster = new ClusterSnapshot(
                    client.now(),
                    schedulerSettings,
                    objects.values().stream()
                            .flatMap(kind -> kind.values().stream())
                            .toList());
            var notes = new ArrayList<>(watchErrors.values().stream().distinct().toList());
            ClusterSnapshot withPods = cluster;
            if (listing.showsGroupsWithoutPods()) {
                EstimatedCluster estimate = EstimatedCluster.of(cluster, listing::showsPodsOf);
                withPods = estimate.snapshot();
                notes.add(EstimatedCluster.NOTE_ON_NODES);
                notes.addAll(estimate.notesOnShares());
                notes.addAll(listing.missingRoles());
            } else {
                notes.addAll(listing.notes());
            }
            Scheduler scheduler = withPods.scheduler();
            UsageSnapshot usage = scheduler.usage();
            pageData = new PageData(
                    client.server(),
                    WireValues.formatTime(cluster.time()),
                    QueueSummary.allIn(withPods, listing.showsAllGroups() ? scheduler : null),
                    listing.showsAllGroups(),
                    NodeSummary.pools(withPods, usage),
                    JobSummary.allIn(cluster),
                    JobDevices.descriptions(withPods, usage),
                    notes);
        }
        return pageData;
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
