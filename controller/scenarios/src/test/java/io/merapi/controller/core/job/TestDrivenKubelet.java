package io.merapi.controller.core.job;

import io.merapi.inmemory.kubelet.KubeletPolicy;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Leaves it to the test to start and end pods. The kubelet only stops and removes the pods that the controller deletes.
 */
final class TestDrivenKubelet implements KubeletPolicy {
    final Set<String> stoppablePodUids = new HashSet<>();
    final Set<String> unresponsiveNodes = new HashSet<>();

    @Override
    public Duration startDelay(StoredObject pod) {
        return ChronoUnit.FOREVER.getDuration();
    }

    @Override
    public Optional<Duration> stopDelay(StoredObject pod) {
        return stoppablePodUids.contains(pod.uid()) && !unresponsiveNodes.contains(pod.nodeName())
                ? Optional.of(Duration.ZERO)
                : Optional.empty();
    }
}
