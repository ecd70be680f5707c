package io.merapi.admission.core.gpupod;

import io.merapi.api.pod.PartialPod;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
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
    private final Map<String, Assumed> assumed = new LinkedHashMap<>();

    /** To save memory, a pod that asks for no device is kept only if its node passes the test. */
    public GpuPodCache(Predicate<String> isGpuNode) {
        this.isGpuNode = isGpuNode;
    }

    public void update(PartialPod pod) {
        GpuPodFacts facts = factsIfRelevant(pod);
        synchronized (this) {
            watched.compute(pod.metadata().uid(), (_, _) -> facts);
            if (facts != null) {
                assumed.remove(facts.review());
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
    }

    synchronized List<GpuPodFacts> watched() {
        return List.copyOf(watched.values());
    }

    synchronized List<GpuPodFacts> watchedAndAssumed(Instant now) {
        assumed.values().removeIf(each -> !each.until().isAfter(now));
        return Stream.concat(
                        watched.values().stream(), assumed.values().stream().map(Assumed::pod))
                .toList();
    }

    synchronized void assume(GpuPodFacts pod, Instant now) {
        assumed.put(pod.review(), new Assumed(pod, now.plus(ASSUMED_FOR)));
    }

    synchronized void forget(String review) {
        assumed.remove(review);
    }
}
