package io.merapi.scheduler.plugins.fairshare;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.config.PastUseSettings;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.pastuse.QueueStandings;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The arguments of the fairshare plugin. */
public record FairShareSettings(PastUseSettings pastUse, boolean hierarchy)
        implements PluginFactory, PluginSettings.PastUse, PluginSettings.Hierarchical {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.hierarchical("fairshare", FairShareSettings::parse);

    private static final int DEFAULT_HALF_LIFE_MINUTES = 240;
    private static final String RESOURCE_KEY = "fairshare.resourceKey";
    private static final String PERSIST_STATE = "fairshare.persistState";

    private static FairShareSettings parse(ConfigSection arguments, boolean hierarchy) {
        warnOfStorageArguments(arguments);
        Set<String> targets = Set.copyOf(arguments.commaSeparated("fairshare.targetQueues"));
        int halfLife = arguments
                .argument(
                        "fairshare.halfLifeMinutes",
                        "a whole number, 1 or more",
                        text -> Optional.of(Integer.parseInt(text)).filter(minutes -> minutes > 0))
                .orElse(DEFAULT_HALF_LIFE_MINUTES);
        return new FairShareSettings(
                new PastUseSettings(
                        Duration.ofMinutes(halfLife),
                        targets,
                        resource(arguments, RESOURCE_KEY).orElse(null),
                        resourceByQueue(arguments, targets),
                        arguments.flag("fairshare.enableEnqueueGate").orElse(false)),
                hierarchy);
    }

    private static Map<String, String> resourceByQueue(ConfigSection arguments, Set<String> targets) {
        var byQueue = new HashMap<String, String>();
        for (String key : arguments.keys()) {
            if (key.startsWith(RESOURCE_KEY + ".")) {
                String queue = key.substring(RESOURCE_KEY.length() + 1);
                resource(arguments, key).ifPresent(resource -> byQueue.put(queue, resource));
                if (!targets.isEmpty() && !targets.contains(queue)) {
                    arguments.warn(key, key + " has no effect, since fairshare.targetQueues leaves that queue out");
                }
            }
        }
        return Map.copyOf(byQueue);
    }

    /** As in Volcano, an empty value stands for the default. */
    private static Optional<String> resource(ConfigSection arguments, String key) {
        return arguments.string(key).filter(name -> !name.isEmpty());
    }

    /** Volcano keeps past use in a ConfigMap, and only if asked. Here it is always kept, in UsageRecords. */
    private static void warnOfStorageArguments(ConfigSection arguments) {
        if (!arguments.flag(PERSIST_STATE).orElse(true)) {
            arguments.warn(PERSIST_STATE, PERSIST_STATE + " has no effect, since past use is always kept");
        }
        arguments.warnIfPresent(
                List.of("fairshare.stateNamespace", "fairshare.stateConfigMap", "fairshare.flushIntervalSeconds"));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(
                new PastUseQueueOrder(new QueueStandings(cache, pastUse)), new FairShareUserOrder(cache, pastUse));
    }
}
