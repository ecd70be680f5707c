package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.Queue;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;

/** An administrator who sets and changes the limits per user, also below what users already have. */
public final class UserLimitActors {
    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final SimulationRandom random;

    public UserLimitActors(SimulatedCluster cluster) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.random = cluster.random();
    }

    /** Acts now and at random times within that many seconds, if the seed has such limits. */
    public void actWithin(int seconds) {
        if (random.has(ScenarioFeature.USER_LIMITS)) {
            setLimits("root");
            for (int turns = 3; turns > 0; turns--) {
                cluster.clock()
                        .after(
                                random.seconds(0, seconds),
                                () -> setLimits(
                                        random.oneOf(store.all(Queue.class)).name()));
            }
        }
    }

    public void removeLimits() {
        if (random.has(ScenarioFeature.USER_LIMITS)) {
            store.all(QueuePolicy.class)
                    .forEach(policy -> store.patch(Author.USER, policy, "{'spec': {'perUser': null}}"));
        }
    }

    private void setLimits(String queue) {
        ObjectNode patch = ManifestFactory.parse(
                random.chance(0.5)
                        ? "{'spec': {'perUser': {'maxRunningJobs': %d}}}".formatted(random.between(1, 2))
                        : "{'spec': {'perUser': {'capability': {'cpu': '%d'}}}}".formatted(random.between(2, 6)));
        QueuePolicies.createOrPatch(store, queue, patch);
    }
}
