package io.merapi.scheduler.config;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler's settings.
 *
 * @param plugins in the order of the file, across tiers
 * @param warnings what was accepted but has no effect, each with its line
 */
public record SchedulerConfig(
        Set<Action> actions,
        List<PluginEntry> plugins,
        ActionSettings actionSettings,
        @Nullable LoadSource loadSource,
        List<String> warnings) {
    public static final String BUILT_IN = """
            actions: "enqueue, allocate, backfill"
            tiers:
            - plugins:
              - name: priority
              - name: gang
              - name: conformance
            - plugins:
              - name: overcommit
              - name: drf
              - name: predicates
              - name: proportion
              - name: nodegroup
                arguments:
                  nodegroup.unrestrictedWithoutAffinity: true
              - name: nodeorder
              - name: binpack
            """;

    public enum Action {
        ENQUEUE,
        ALLOCATE,
        BACKFILL,
        PREEMPT,
        RECLAIM,
        GANGPREEMPT,
        GANGRECLAIM,
        SHUFFLE
    }

    /** The switches that govern something here. Each is on unless the file turns it off. */
    public enum PluginSwitch {
        JOB_ORDER("enableJobOrder"),
        TASK_ORDER("enableTaskOrder"),
        QUEUE_ORDER("enableQueueOrder"),
        JOB_READY("enableJobReady"),
        JOB_ENQUEUED("enableJobEnqueued"),
        PREDICATE("enablePredicate"),
        NODE_ORDER("enableNodeOrder"),
        PREEMPTABLE("enablePreemptable"),
        RECLAIMABLE("enableReclaimable"),
        JOB_STARVING("enableJobStarving"),
        VICTIM("enabledVictim");

        final String key;

        PluginSwitch(String key) {
            this.key = key;
        }
    }

    public record PluginEntry(PluginSettings settings, Set<PluginSwitch> switches) {}

    /** Whether minimums are enforced. */
    public boolean enforcesMinMember() {
        return plugin(PluginSettings.Gang.class, PluginSwitch.JOB_READY).isPresent();
    }

    /** The settings of a plugin that is listed with these switches on. */
    public <S extends PluginSettings> Optional<S> plugin(Class<S> kind, PluginSwitch... on) {
        return plugins.stream()
                .filter(pluginEntry -> kind.isInstance(pluginEntry.settings())
                        && pluginEntry.switches().containsAll(List.of(on)))
                .map(pluginEntry -> kind.cast(pluginEntry.settings()))
                .findFirst();
    }

    public static SchedulerConfig builtIn() {
        return parse(BUILT_IN);
    }

    /** Throws {@link ConfigException} when the file must be refused. */
    public static SchedulerConfig parse(String text) {
        return ConfigReader.read(text);
    }

    public PluginSettings.Volumes volumes() {
        return plugin(PluginSettings.Predicates.class, PluginSwitch.PREDICATE)
                .map(PluginSettings.Predicates::volumes)
                .orElse(PluginSettings.Volumes.UNCHECKED);
    }
}
