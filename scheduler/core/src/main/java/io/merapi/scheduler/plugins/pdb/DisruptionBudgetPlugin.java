package io.merapi.scheduler.plugins.pdb;

import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.ProtectionPlugin;
import java.util.List;

/** Makes the choice of victims respect PodDisruptionBudgets. */
public record DisruptionBudgetPlugin() implements ProtectionPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION = PluginDefinition.withoutArguments(
            "pdb", _ -> List.of(new DisruptionBudgetPlugin()), PluginDefinition.Trait.ALWAYS_PROTECTS);

    @Override
    public boolean honorsDisruptionBudgets() {
        return true;
    }
}
