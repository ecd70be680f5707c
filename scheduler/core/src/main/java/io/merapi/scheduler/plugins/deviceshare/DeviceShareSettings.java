package io.merapi.scheduler.plugins.deviceshare;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.VgpuSettings;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The arguments of the deviceshare plugin. The vGPU contract is kept with or without the plugin, because a pod that is
 * bound without its cards cannot run. So {@code VGPUEnable} switches nothing.
 *
 * @param weight of the policy's score among nodes. With 0, the policy chooses only among a node's cards
 */
record DeviceShareSettings(VgpuSettings vgpu, int weight) implements PluginFactory, PluginSettings.DeviceSharing {
    private static final String PREFIX = "deviceshare.";
    private static final String RULES = PREFIX + "GPUExclusiveRules";
    private static final List<String> LEGACY_SWITCHES =
            List.of(PREFIX + "GPUSharingEnable", PREFIX + "GPUNumberEnable");
    private static final List<String> ASCEND_SWITCHES =
            List.of(PREFIX + "AscendMindClusterVNPUEnable", PREFIX + "AscendHAMiVNPUEnable");
    private static final Pattern OBJECT_NAME = Pattern.compile("[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?");

    static DeviceShareSettings parse(ConfigSection arguments) {
        checkContracts(arguments);
        arguments.warnIfPresent(ASCEND_SWITCHES);
        ObjectRef configMap = VgpuSettings.DEFAULT.configMap();
        return new DeviceShareSettings(
                new VgpuSettings(
                        arguments
                                .argument(PREFIX + "SchedulePolicy", "binpack or spread", DeviceShareSettings::policy)
                                .orElse(VgpuSettings.Policy.NONE),
                        arguments.flag(PREFIX + "NodeLockEnable").orElse(false),
                        arguments.nestedList(RULES).stream()
                                .flatMap(rule -> exclusiveRule(rule, arguments).stream())
                                .toList(),
                        new ObjectRef(
                                name(arguments, "KnownGeometriesCMNamespace").orElse(configMap.namespace()),
                                name(arguments, "KnownGeometriesCMName").orElse(configMap.name()),
                                "")),
                arguments.nonNegativeInt(PREFIX + "ScheduleWeight").orElse(0));
    }

    private static void checkContracts(ConfigSection arguments) {
        List<String> on = Stream.concat(Stream.of(PREFIX + "VGPUEnable"), LEGACY_SWITCHES.stream())
                .filter(key -> arguments.flag(key).orElse(false))
                .toList();
        if (on.size() > 1) {
            throw arguments.error(on.getLast(), String.join(" and ", on) + " cannot be on together");
        }
        on.stream()
                .filter(LEGACY_SWITCHES::contains)
                .forEach(key -> arguments.warn(
                        key, key + " is for Volcano's legacy GPU sharing, which is not supported; its pods wait"));
    }

    private static Optional<VgpuSettings.Policy> policy(String text) {
        return Optional.ofNullable(
                switch (text) {
                    case "binpack" -> VgpuSettings.Policy.BINPACK;
                    case "spread" -> VgpuSettings.Policy.SPREAD;
                    case "" -> VgpuSettings.Policy.NONE;
                    default -> null;
                });
    }

    /** A rule without labels would match every pod, so it is dropped, as in Volcano. */
    private static Optional<Map<String, String>> exclusiveRule(ConfigSection rule, ConfigSection arguments) {
        var labels = new TreeMap<String, String>();
        rule.keys().forEach(key -> rule.string(key).ifPresent(value -> labels.put(key, value)));
        if (labels.isEmpty()) {
            arguments.warn(RULES, "a rule of " + RULES + " has no labels, and is ignored");
            return Optional.empty();
        }
        return Optional.of(labels);
    }

    private static Optional<String> name(ConfigSection arguments, String key) {
        return arguments.argument(
                PREFIX + key,
                "the name of an object",
                text -> Optional.of(text).filter(OBJECT_NAME.asMatchPredicate()));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return weight == 0 || vgpu.policy() == VgpuSettings.Policy.NONE
                ? List.of()
                : List.of(new DeviceSharePlugin(weight));
    }
}
