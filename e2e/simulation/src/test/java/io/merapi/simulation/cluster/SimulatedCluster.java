package io.merapi.simulation.cluster;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.clock.VirtualClock;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.placement.QueueChargeRecord;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The in-memory cluster of one seed, with the random source, the history and the queue charges that its actors and
 * checkers share.
 */
public record SimulatedCluster(
        InMemoryCluster inMemory, SimulationRandom random, RecordedObjects store, QueueChargeRecord charges) {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    public static SimulatedCluster of(long seed) {
        var random = new SimulationRandom(seed);
        var faults = new InjectedFaults(random);
        InMemoryCluster inMemory = InMemoryCluster.interleaved(START, faults);
        faults.attachTo(inMemory);
        inMemory.startGpuPodWebhook(Set.of("volcano"));
        inMemory.startPodAdmission(new WholeCpuQuotaEvaluator());
        return new SimulatedCluster(inMemory, random, new RecordedObjects(inMemory.store()), new QueueChargeRecord());
    }

    public VirtualClock clock() {
        return inMemory.clock();
    }

    /** Creates a pod as a user would, and returns whether admission accepted it. */
    public boolean createPod(ObjectNode pod) {
        return inMemory.apiServer()
                .create(Author.USER, Pod.class, RecordedObjects.inNamespace(pod))
                .ok();
    }

    /** After the delay, the action gets the object as it is by then. It does not run if the object is gone. */
    public void later(Duration delay, ObjectView object, Consumer<ObjectView> action) {
        clock().after(delay, () -> store.latest(object).ifPresent(action));
    }
}
