package io.merapi.scheduler.pastuse;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.PastUseSettings;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.pastuse.QueueBranches.Branch;
import io.merapi.scheduler.resources.ResourceVector;
import io.merapi.scheduler.usage.DecayedUse;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Gives the {@link Standing} of any queue against any other, at the time of the cycle. */
public final class QueueStandings {
    private record Key(Branch branch, UseMeasure measure) {}

    private final ClusterCache cache;
    private final PastUseSettings settings;
    private final QueueWaits waits;
    private final boolean hierarchy;
    private final boolean deservedFromSpec;

    private QueueBranches branches = new QueueBranches(List.of(), false);
    private long layoutVersion = -1;

    private final Map<Key, Standing> standings = new HashMap<>();
    private final Map<UseMeasure, Long> capacities = new HashMap<>();
    private long historyVersion = -1;
    private Instant time = Instant.MIN;

    private final Map<Key, Double> present = new HashMap<>();
    private long usageVersion = -1;

    public QueueStandings(ClusterCache cache, PastUseSettings settings) {
        this.cache = cache;
        this.settings = settings;
        this.waits = new QueueWaits(cache);
        this.deservedFromSpec = cache.config().usesDeservedFromSpec();
        this.hierarchy = cache.config().plugins().stream()
                .anyMatch(plugin -> plugin.settings() instanceof PluginSettings.Hierarchical tree && tree.hierarchy());
    }

    public PastUseSettings settings() {
        return settings;
    }

    public QueueWaits waits() {
        return waits;
    }

    /** Whether weights apply at each level of the queue tree, as with {@code enableHierarchy} on fairshare, drf or capacity. */
    public boolean followsHierarchy() {
        return hierarchy;
    }

    public UseMeasure measureFor(ResourceVector requested, Collection<Pool> pools) {
        return UseMeasure.of(cache, settings.resource(), requested, pools);
    }

    /** Whether past use may decide between the two: it applies to both, and they have the same priority. */
    public boolean areComparable(QueueInfo queue, QueueInfo other) {
        return !queue.equals(other)
                && queue.spec().priority() == other.spec().priority()
                && settings.appliesTo(queue.name())
                && settings.appliesTo(other.name());
    }

    /**
     * Whether the queue has a right to the request against the other, whatever it has used in the past. It has within
     * its guarantee, and under the capacity plugin also within its {@code spec.deserved}.
     */
    public boolean isEntitled(QueueInfo queue, QueueInfo other, ResourceVector requested) {
        return isEntitled(queue, requested)
                || (hierarchy
                        && queue.pathToCommonAncestor(other).stream().anyMatch(above -> isEntitled(above, requested)));
    }

    private boolean isEntitled(QueueInfo queue, ResourceVector requested) {
        boolean any = false;
        // This map has the guarantee's resources too.
        for (var deserved : queue.deserved().entrySet()) {
            int resource = deserved.getKey();
            long due =
                    deservedFromSpec ? deserved.getValue() : queue.guarantee().get(resource);
            if (requested.get(resource) > 0 && (deservedFromSpec || due > 0)) {
                if (requested.get(resource) > due - queue.usage().used().get(resource)) {
                    return false;
                }
                any = true;
            }
        }
        return any;
    }

    /** The standing of the queue, or in a hierarchy of its largest branch that does not have the other queue. */
    public Standing of(QueueInfo queue, QueueInfo other, UseMeasure measure) {
        refresh();
        return of(branches.apartFrom(queue, other), measure);
    }

    /** The branches that have the queue, from the largest to its own. */
    List<Branch> pathOf(QueueInfo queue) {
        refresh();
        return branches.pathOf(queue);
    }

    Standing of(Branch branch, UseMeasure measure) {
        refresh();
        return standings.computeIfAbsent(new Key(branch, measure), this::sum);
    }

    /** Like {@link Standing#rate}, but it also counts the pods that have been given nodes and are not bound yet. */
    public double presentUse(QueueInfo queue, QueueInfo other, UseMeasure measure) {
        refresh();
        if (usageVersion != cache.queues().usageVersion()) {
            usageVersion = cache.queues().usageVersion();
            present.clear();
        }
        return present.computeIfAbsent(
                new Key(branches.apartFrom(queue, other), measure),
                key -> key.branch().queues.stream()
                                .mapToDouble(each -> (double)
                                        measure.usedBy(each, cache.nodes().pools()))
                                .sum()
                        / capacity(measure)
                        / key.branch().weight);
    }

    /** The fraction that each of the queues is due by weight, if they are all that want any. */
    public Map<QueueInfo, Double> partsByWeight(Collection<QueueInfo> queues) {
        refresh();
        return branches.partsByWeight(queues);
    }

    /** What the cluster has of the resource. */
    public long capacity(UseMeasure measure) {
        refresh();
        return capacities.computeIfAbsent(
                measure, _ -> measure.capacityOf(cache.nodes().pools()));
    }

    /**
     * For how long a queue's present use is taken to go on when queues are ordered. Past use does not change within a
     * cycle, so without this the queue that has used least, by however little, would get all the free capacity. It is
     * about as long as long jobs run, or the queue would overshoot before they end.
     */
    public double lookaheadSeconds() {
        return settings.halfLife().toSeconds() / 20.0;
    }

    /** The part of a standing's past use that comes from a constant rate of 1 over the last so much time. */
    double decayedSeconds(Duration last) {
        double meanLife = settings.halfLife().toSeconds() / Math.log(2);
        return meanLife * -Math.expm1(-last.toSeconds() / meanLife);
    }

    private Standing sum(Key key) {
        double past = 0;
        double rate = 0;
        for (QueueInfo queue : key.branch().queues) {
            DecayedUse use = cache.usage().ofQueue(queue.name());
            past += use.at(key.measure().recorded(), time);
            rate += (double) use.rate(key.measure().recorded());
        }
        double divisor = key.branch().weight * (double) capacity(key.measure());
        return new Standing(past / divisor, rate / divisor, key.branch().weight);
    }

    private void refresh() {
        if (layoutVersion != cache.layoutVersion()) {
            layoutVersion = cache.layoutVersion();
            branches = new QueueBranches(cache.queues().all(), hierarchy);
            capacities.clear();
            standings.clear();
            present.clear();
        }
        if (historyVersion != cache.usage().version() || !time.equals(cache.now())) {
            historyVersion = cache.usage().version();
            time = cache.now();
            standings.clear();
        }
    }
}
