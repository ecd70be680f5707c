package io.merapi.scheduler.cache;

import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;

/**
 * The shapes of the newest pods that ask for GPUs, including those that have since ended. Cached scores depend on them,
 * so readers get a sample that is replaced only between cycles, once a quarter as many pods again have arrived.
 */
public final class RecentGpuPods {
    private static final int MAX_PODS = 2048;

    /** One pod. {@code serial} orders the pods that were created in the same second. */
    private record Arrival(Instant created, long serial, Shape shape) {}

    private static final Comparator<Arrival> OLDEST_FIRST =
            Comparator.comparing(Arrival::created).thenComparingLong(Arrival::serial);

    private final ResourceIndex resources;
    private final Queue<Arrival> newest = new PriorityQueue<>(OLDEST_FIRST);

    /** The pods of the current batch. Which resources are GPUs is known only once its nodes are applied too. */
    private List<PodInfo> unclassified = new ArrayList<>();

    private long arrivals;
    private long nextSampleAt = 1;
    private Map<Shape, Integer> sample = Map.of();
    private long version;

    RecentGpuPods(ResourceIndex resources) {
        this.resources = resources;
    }

    /** How many of the pods have each shape, in the order in which the shapes first appeared. */
    public Map<Shape, Integer> sample() {
        return sample;
    }

    /** Rises whenever the {@link #sample} is replaced. */
    public long version() {
        return version;
    }

    void podAdded(PodInfo pod) {
        // Every vendor's resource has a position after the fixed ones.
        if (pod.shape.request().size() > ResourceIndex.ANY_GPU) {
            unclassified.add(pod);
        }
    }

    void batchApplied() {
        if (unclassified.isEmpty()) {
            return;
        }
        for (PodInfo pod : unclassified) {
            if (resources.hasGpus(pod.shape.request())) {
                newest.add(new Arrival(pod.facts.created(), ++arrivals, pod.shape));
                if (newest.size() > MAX_PODS) {
                    newest.remove();
                }
            }
        }
        unclassified = new ArrayList<>();
        if (arrivals >= nextSampleAt) {
            nextSampleAt = arrivals + Math.max(1, newest.size() / 4);
            sample = new LinkedHashMap<>();
            newest.stream().sorted(OLDEST_FIRST).forEach(pod -> sample.merge(pod.shape(), 1, Integer::sum));
            version++;
        }
    }
}
