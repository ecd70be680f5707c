package io.merapi.scheduler.config;

import io.merapi.api.vgpu.VgpuResources;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The parsed volcano-scheduler.conf.
 *
 * @param plugins those that the file lists, in its order, across tiers
 * @param alwaysOnPlugins those that run whatever the file says
 * @param vgpuResources from the device plugin's ConfigMap, and not from the file
 * @param warnings the settings that were accepted but have no effect, each with its line number
 */
public record SchedulerConfig(
        Set<Action> actions,
        List<PluginEntry> plugins,
        List<PluginSettings> alwaysOnPlugins,
        ActionSettings actionSettings,
        @Nullable NodeMetricsSettings loadSource,
        VgpuResources vgpuResources,
        List<String> warnings) {
    public static final String BUILT_IN = """
            actions: "enqueue, allocate, backfill"
            tiers:
            - plugins:
              - name: priority
              - name: gang
              - name: conformance
              - name: fairshare
                arguments:
                  fairshare.halfLifeMinutes: 10080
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
              - name: fragmentation
            """;

    /** Volcano's actions. Only whether an action is listed matters, not its position. */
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

    /**
     * The {@code enable...} switches of a plugin entry that have an effect here. Each is on unless the file turns it
     * off.
     */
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

    /** A plugin that the file lists: its parsed arguments, and the switches that are on. */
    public record PluginEntry(PluginSettings settings, Set<PluginSwitch> switches) {}

    /** Whether a gang's minimum must start together. If not, its pods are bound one by one. */
    public boolean enforcesMinMember() {
        return plugin(PluginSettings.GangScheduling.class, PluginSwitch.JOB_READY)
                .isPresent();
    }

    /** The settings of a plugin that is listed with these switches on. */
    public <S extends PluginSettings> Optional<S> plugin(Class<S> kind, PluginSwitch... on) {
        return plugins.stream()
                .filter(entry ->
                        kind.isInstance(entry.settings()) && entry.switches().containsAll(List.of(on)))
                .map(entry -> kind.cast(entry.settings()))
                .findFirst();
    }

    /** Throws {@link ConfigException} if the file is invalid. */
    public static SchedulerConfig parse(String text, KnownPlugins<?> known) {
        return ConfigReader.read(text, known);
    }

    public VolumeSettings volumes() {
        return plugin(PluginSettings.VolumeChecking.class, PluginSwitch.PREDICATE)
                .map(PluginSettings.VolumeChecking::volumes)
                .orElse(VolumeSettings.UNCHECKED);
    }

    public VgpuSettings vgpu() {
        return plugin(PluginSettings.DeviceSharing.class)
                .map(PluginSettings.DeviceSharing::vgpu)
                .orElse(VgpuSettings.DEFAULT);
    }

    public SchedulerConfig withVgpuResources(VgpuResources resources) {
        return new SchedulerConfig(actions, plugins, alwaysOnPlugins, actionSettings, loadSource, resources, warnings);
    }

    /** Whether a queue deserves what its {@code spec.deserved} says, as under the capacity plugin. */
    public boolean usesDeservedFromSpec() {
        return plugin(PluginSettings.DeservedFromSpec.class).isPresent();
    }

    /** Empty unless the fairshare plugin is listed with these switches on. */
    public Optional<PastUseSettings> pastUse(PluginSwitch... on) {
        return plugin(PluginSettings.PastUse.class, on).map(PluginSettings.PastUse::pastUse);
    }

    public DeviceCounting deviceCounting() {
        return plugin(PluginSettings.DeservedFromSpec.class)
                .map(PluginSettings.DeservedFromSpec::deviceCounting)
                .orElse(DeviceCounting.ALL);
    }
}
