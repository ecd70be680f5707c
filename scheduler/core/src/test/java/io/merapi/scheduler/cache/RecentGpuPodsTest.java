package io.merapi.scheduler.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.pod.PartialPod;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The sample of recent GPU pods stays small, and is seldom replaced, since that has all nodes scored again. */
class RecentGpuPodsTest {
    private static final String GPU = "nvidia.com/gpu";

    private final ClusterCache cache = new ClusterCache(SchedulerConfigParser.builtIn());
    private final CacheUpdater updater = new CacheUpdater(cache);
    private final RecentGpuPods recent = cache.recentGpuPods();

    @Test
    void tenThousandDifferentPodsReplaceTheSampleAFewDozenTimes() {
        IntStream.range(0, 10_000).forEach(index -> updater.apply(List.of(pod(index, GPU)), Instant.EPOCH));
        assertThat(recent.version()).isBetween(30L, 50L);
        assertThat(recent.sample()).hasSize(2048);
    }

    @Test
    void afterARestartTheNewestPodsCountInWhateverOrderTheyAreListed() {
        updater.apply(
                IntStream.range(0, 3000)
                        .mapToObj(index -> pod(2999 - index, GPU))
                        .toList(),
                Instant.EPOCH);
        assertThat(recent.version()).isOne();
        assertThat(recent.sample().keySet())
                .extracting(shape -> shape.request().get(ResourceIndex.MEMORY))
                .startsWith(3000L - 2048)
                .endsWith(2999L);
    }

    @Test
    void updatesOfAPodAndPodsWithoutGpusDoNotCount() {
        updater.apply(List.of(pod(1, GPU)), Instant.EPOCH);
        updater.apply(List.of(pod(1, GPU), pod(2, "cpu"), pod(3, "ephemeral-storage")), Instant.EPOCH);
        assertThat(recent.version()).isOne();
        assertThat(recent.sample().values()).containsExactly(1);
    }

    /** The index is the pod's second of creation, and the bytes of memory that it requests. */
    private static Change pod(int index, String resource) {
        return PodFacts.of(
                PartialPod.of(new PodBuilder()
                        .withNewMetadata()
                        .withNamespace("ns")
                        .withName("p" + index)
                        .withUid("p" + index)
                        .withCreationTimestamp(Instant.ofEpochSecond(index).toString())
                        .endMetadata()
                        .withNewSpec()
                        .withSchedulerName(Keys.SCHEDULER_NAME)
                        .addNewContainer()
                        .withNewResources()
                        .withRequests(
                                Map.of(resource, new Quantity("1"), "memory", new Quantity(Integer.toString(index))))
                        .endResources()
                        .endContainer()
                        .endSpec()
                        .build()),
                Set.of(Keys.SCHEDULER_NAME));
    }
}
