package io.merapi.e2e.integrations;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.function.Function;

/**
 * The API calls of a third-party operator. {@link ReplayedOperator} makes these calls itself. {@link RealOperator} runs
 * the real operator and waits for it to make them. A test that passes in both modes proves that the replay is faithful.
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

    /** Creates the PodGroup, or replaces it with a full update. {@code spec} is YAML. */
    void writesPodGroup(String name, HasMetadata owner, String spec);

    void deletesPodGroup(String name);

    /** Creates or deletes pods until there are this many. */
    void scalesPodsTo(int count, OperatorPods operatorPods);

    /** Creates an object whose name is the owner's with a random suffix. */
    HasMetadata createsChild(String kind, HasMetadata owner, String annotation);

    /**
     * Writes the status of the operator's custom resource, which Merapi does not read. {@code path} is a condition for
     * {@code kubectl wait --for}.
     */
    void writesStatus(HasMetadata object, String path);

    @Override
    void close();
}
