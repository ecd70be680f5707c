package io.merapi.admission.core.gpupod;

import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.api.pod.PartialPod;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The pods that use or wait for GPU nodes. As in kube-scheduler, a pod is <i>assumed</i> from the moment of its choice
 * until the watch shows it, so that each pod of a burst sees those before it. It is safe for many threads, and whoever
 * holds its lock sees no change.
 */
public final class GpuPodCache {
    /** A pod that has not appeared by then was refused after its review, as by a ResourceQuota. */
    private static final Duration ASSUMED_FOR = Duration.ofSeconds(5);

    private record Assumed(GpuPodFacts pod, Instant until) {}

    private final Predicate<String> isGpuNode;
    private final Map<String, GpuPodFacts> watched = new LinkedHashMap<>();

    /** By review, with the first to end first. */
    private final SequencedMap<String, Assumed> assumed = new LinkedHashMap<>();

    private NodeInventory indexed = new NodeInventory(List.of(), Map.of());
    private GpuPodIndex index = new GpuPodIndex(indexed);
    private volatile boolean complete = true;

    /** To save memory, a pod that asks for no device is kept only if its node passes the test. */
    public GpuPodCache(Predicate<String> isGpuNode) {
        this.isGpuNode = isGpuNode;
    }

    /** It is incomplete while the first list of pods is arriving. */
    public void setComplete(boolean complete) {
        this.complete = complete;
    }

    boolean isComplete() {
        return complete;
    }

    public void update(PartialPod pod) {
        GpuPodFacts facts = factsIfRelevant(pod);
        String uid = pod.metadata().uid();
        synchronized (this) {
            if (facts == null) {
                remove(uid);
            } else if (!facts.equals(watched.put(uid, facts))) {
                forget(facts.review());
                index.put(uid, facts, false);
            }
        }
    }

    private @Nullable GpuPodFacts factsIfRelevant(PartialPod pod) {
        if (Set.of("Succeeded", "Failed").contains(pod.status().phase())) {
            return null;
        }
        try {
            GpuPodFacts facts = GpuPodFacts.of(pod);
            return facts.demand().requests().keySet().stream().anyMatch(resource -> resource.contains("/"))
                            || (pod.isBound() && isGpuNode.test(facts.node()))
                    ? facts
                    : null;
        } catch (IllegalArgumentException uncountable) {
            return null;
        }
    }

    public synchronized void remove(String uid) {
        watched.remove(uid);
        index.remove(uid);
    }

    /** The watched and the assumed pods on these nodes. The caller must hold the lock for as long as it uses them. */
    synchronized GpuPodIndex index(NodeInventory inventory, Instant now) {
        assumed.values().stream()
                .takeWhile(each -> !each.until().isAfter(now))
                .toList()
                .forEach(each -> forget(each.pod().review()));
        if (!inventory.equals(indexed)) {
            indexed = inventory;
            index = new GpuPodIndex(inventory);
            watched.forEach((uid, pod) -> index.put(uid, pod, false));
            assumed.forEach((review, each) -> index.put(review, each.pod(), true));
        }
        return index;
    }

    synchronized void assume(GpuPodFacts pod, Instant now) {
        assumed.putLast(pod.review(), new Assumed(pod, now.plus(ASSUMED_FOR)));
        index.put(pod.review(), pod, true);
    }

    synchronized void forget(String review) {
        if (assumed.remove(review) != null) {
            index.remove(review);
        }
    }
}
