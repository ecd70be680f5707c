package io.merapi.cli.why;

import io.merapi.cli.simulate.Simulation;
import io.merapi.cli.simulate.SimulationResult;
import io.merapi.inmemory.store.StoredObject;
import java.util.HashMap;
import java.util.Map;

/**
 * The evictions that happen without any remedy, as at a time limit, for a NodeReservation, or after a reclaim's wait.
 *
 * @param secondsByPod by the key of the pod, how long after the snapshot it is evicted
 */
record DueEvictions(Map<String, Long> secondsByPod) {
    static DueEvictions in(Simulation unchanged) {
        Map<String, Long> seconds = new HashMap<>();
        for (SimulationResult.JobEviction eviction : unchanged.evictions()) {
            eviction.pods()
                    .forEach(pod -> seconds.putIfAbsent(StoredObject.key(eviction.namespace(), pod), eviction.time()));
        }
        return new DueEvictions(seconds);
    }

    /** Whether the pod would have been evicted by then anyway. An earlier eviction is the remedy's doing. */
    boolean includes(String podKey, long seconds) {
        return secondsByPod.getOrDefault(podKey, Long.MAX_VALUE) <= seconds;
    }
}
