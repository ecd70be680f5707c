package io.merapi.scheduler.config;

import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A plugin and its arguments. */
public sealed interface PluginSettings {
    record Priority() implements PluginSettings {}

    /** A gang that was never bound whole may keep the part that is for {@code releaseAfter}. */
    record Gang(Duration releaseAfter) implements PluginSettings {}

    record Conformance() implements PluginSettings {}

    record Drf() implements PluginSettings {}

    record Proportion() implements PluginSettings {}

    record Overcommit(double factor) implements PluginSettings {}

    record Predicates(boolean nodeAffinity, boolean taints) implements PluginSettings {}

    /** A weight is null where the file leaves it to a default that depends on other plugins. */
    record NodeOrder(
            @Nullable Integer leastRequested,
            int mostRequested,
            @Nullable Integer balanced,
            int nodeAffinity,
            int taints)
            implements PluginSettings {}

    record Binpack(int weight, Map<String, Integer> resourceWeights) implements PluginSettings {}

    record NodeGroup(WithoutAffinity withoutAffinity, boolean preferredOrder, boolean inherit)
            implements PluginSettings {
        /** Where the work of a queue that names no node group may run. */
        public enum WithoutAffinity {
            NOWHERE,
            UNGROUPED_NODES,
            ANYWHERE
        }
    }
}
