package io.merapi.e2e.integrations;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.function.Function;

/**
 * The calls of another system's controller. A {@link ReplayedOperator} makes them. A {@link RealOperator} waits for the real controller to
 * make the same ones, so a story that passes both ways has a true replay.
 */
interface Operator extends AutoCloseable {
    enum Mode {
        REPLAYED,
        REAL;

        Operator start(IntegrationFixture fixture, Function<IntegrationFixture, ExternalProcess> controller) {
            return this == REPLAYED
                    ? new ReplayedOperator(fixture)
                    : new RealOperator(fixture, controller.apply(fixture));
        }
    }

    /** Creates the group, or replaces the whole of it with another spec, which is YAML. */
    void writesPodGroup(String name, HasMetadata owner, String spec);

    void deletesPodGroup(String name);

    /** Creates or deletes pods until there are this many. */
    void scalesPodsTo(int count, OperatorPods operatorPods);

    /** Creates an object of its own, with a random suffix to the owner's name. */
    HasMetadata createsChild(String kind, HasMetadata owner, String annotation);

    /** Writes to its own object's status, which Merapi does not read. {@code path} is as for {@code kubectl wait}. */
    void writesStatus(HasMetadata object, String path);

    @Override
    void close();
}
