package io.merapi.scheduler.config;

import io.merapi.api.Names;
import io.merapi.scheduler.config.PluginDefinition.Trait;
import io.merapi.scheduler.config.SchedulerConfig.PluginEntry;
import io.merapi.scheduler.config.SchedulerConfig.PluginSwitch;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the {@code tiers} of the configuration file: which plugins are listed, with their switches and arguments. */
final class TierReader {
    private static final String HIERARCHY = "enableHierarchy";
    private static final List<String> IGNORED_SWITCHES = List.of(
            "enablePreemptive",
            "enableJobPipelined",
            "enableBestNode",
            "enableTargetJob",
            "enableReservedNodes",
            "enabledOverused",
            "enabledAllocatable",
            "enabledHyperNodeOrder",
            "enabledHyperNodeGradient",
            "enabledSubJobReady",
            "enabledSubJobPipelined",
            "enabledSubJobOrder",
            "EnabledClusterOrder");

    private final KnownPlugins<?> known;
    private final Map<String, PluginEntry> listed = new LinkedHashMap<>();

    private TierReader(KnownPlugins<?> known) {
        this.known = known;
    }

    /**
     * Returns the listed plugins by name, in the order of the file. Tiers only order plugins, so they are flattened.
     */
    static Map<String, PluginEntry> read(ConfigSection file, KnownPlugins<?> known) {
        var reader = new TierReader(known);
        for (ConfigSection tier : file.sections("tiers")) {
            tier.sections("plugins").forEach(reader::readEntry);
            tier.warnOfUnknownKeys();
        }
        return reader.listed;
    }

    private void readEntry(ConfigSection entry) {
        String name = entry.text("name").orElse("");
        Set<PluginSwitch> switches = Arrays.stream(PluginSwitch.values())
                .filter(candidate -> entry.isOn(candidate.key, true))
                .collect(Collectors.toUnmodifiableSet());
        entry.warnIfPresent(IGNORED_SWITCHES);
        ConfigSection arguments = entry.section("arguments");
        boolean hierarchy = entry.isOn(HIERARCHY, false);
        PluginDefinition<?> definition = known.named(name).orElse(null);
        if (definition == null) {
            entry.warn("name", whySkipped(name));
        } else {
            if (definition.has(Trait.ALWAYS_PROTECTS)) {
                warnOfEvictionSwitches(entry, name, switches);
            }
            PluginSettings settings = definition.parser().parse(arguments, hierarchy);
            if (hierarchy && !definition.has(Trait.HIERARCHICAL)) {
                entry.warnIfPresent(List.of(HIERARCHY));
            }
            arguments.warnOfUnknownKeys();
            if (listed.putIfAbsent(name, new PluginEntry(settings, switches)) != null) {
                entry.warn("name", "plugin " + name + " is listed twice; the first counts");
            }
        }
        entry.warnOfUnknownKeys();
    }

    private String whySkipped(String name) {
        if (known.ignored().contains(name)) {
            return "plugin " + name + " is accepted but has no effect";
        }
        return name.isEmpty()
                ? "a plugin without a name is skipped"
                : "unknown plugin \"" + name + "\" is skipped" + Names.didYouMean(name, known.allNames());
    }

    private static void warnOfEvictionSwitches(ConfigSection entry, String name, Set<PluginSwitch> switches) {
        Stream.of(PluginSwitch.PREEMPTABLE, PluginSwitch.RECLAIMABLE)
                .filter(each -> !switches.contains(each))
                .forEach(off -> entry.warn(
                        off.key,
                        off.key + " has no effect on " + name + ", which protects for as long as it is listed"));
    }
}
