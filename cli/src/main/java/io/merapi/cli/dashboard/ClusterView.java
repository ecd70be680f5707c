package io.merapi.cli.dashboard;

import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.estimate.EstimatedCluster;
import io.merapi.cli.nodes.NodeSummary;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.status.UsageSnapshot;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the user may see of the cluster at one time. What is costly to derive from it is computed on first use, and
 * shared by all routes.
 */
public final class ClusterView {
    private final String server;
    private final ClusterLister listing;
    private final ClusterSnapshot snapshot;
    private @Nullable EstimatedCluster estimate;
    private @Nullable Scheduler scheduler;
    private @Nullable UsageSnapshot usage;
    private @Nullable List<NodeSummary.NodeGroupSummary> pools;
    private volatile @Nullable List<JobSummary> jobs;

    public ClusterView(String server, ClusterLister listing) {
        this.server = server;
        this.listing = listing;
        this.snapshot = listing.snapshot();
    }

    /** The API server's URL. */
    public String server() {
        return server;
    }

    /** Tells which kinds and namespaces the user may list at this time. */
    public ClusterLister listing() {
        return listing;
    }

    public ClusterSnapshot snapshot() {
        return snapshot;
    }

    /** The oldest first. It takes no lock, so that the view of one job does not wait for the {@link #scheduler}. */
    List<JobSummary> jobs() {
        List<JobSummary> known = jobs;
        if (known == null) {
            known = JobSummary.allIn(snapshot);
            jobs = known;
        }
        return known;
    }

    /** The snapshot with stand-ins for the hidden pods, if they can be estimated from their PodGroups. */
    public ClusterSnapshot withPods() {
        return listing.showsGroupsWithoutPods() ? estimate().snapshot() : snapshot;
    }

    private synchronized EstimatedCluster estimate() {
        if (estimate == null) {
            estimate = EstimatedCluster.of(snapshot, listing::showsPodsOf);
        }
        return estimate;
    }

    /** A scheduler that has run one cycle on {@link #withPods}. It is not thread-safe, so only the state uses it. */
    synchronized Scheduler scheduler() {
        if (scheduler == null) {
            scheduler = withPods().scheduler();
            usage = scheduler.usage();
        }
        return scheduler;
    }

    public synchronized UsageSnapshot usage() {
        return usage == null ? scheduler().usage() : usage;
    }

    synchronized List<NodeSummary.NodeGroupSummary> pools() {
        if (pools == null) {
            pools = NodeSummary.pools(withPods(), usage());
        }
        return pools;
    }

    /** What to tell the user about objects that are hidden or estimated. */
    List<String> notes() {
        var notes = new ArrayList<>(listing.notes());
        if (listing.showsGroupsWithoutPods()) {
            notes.add(EstimatedCluster.NOTE_ON_NODES);
            notes.addAll(estimate().notesOnShares());
        }
        return notes;
    }
}
