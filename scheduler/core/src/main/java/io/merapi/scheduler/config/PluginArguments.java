package io.merapi.scheduler.config;

import io.merapi.api.Names;
import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.config.PluginSettings.NodeGroup.WithoutAffinity;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads each plugin's arguments, under Volcano's names. */
final class PluginArguments {
    private static final List<String> PLUGINS = List.of(
            "priority",
            "gang",
            "conformance",
            "drf",
            "proportion",
            "overcommit",
            "predicates",
            "nodeorder",
            "binpack",
            "nodegroup",
            "capacity",
            "cdp",
            "network-topology-aware",
            "pdb",
            "rescheduling",
            "resource-strategy-fit",
            "resourcequota",
            "sla",
            "task-topology",
            "tdm",
            "usage");
    private static final List<String> INERT_PLUGINS = List.of("deviceshare", "extender", "numa-aware");
    private static final List<String> INERT_PREDICATES = List.of(
            "predicate.CacheEnable",
            "predicate.DynamicResourceAllocationEnable",
            "volumebinding.shape",
            "dynamicresources.filterTimeoutSeconds");
    private static final String HIERARCHY = "enableHierarchy";

    private PluginArguments() {}

    /** Empty, with a warning, for a plugin that does not exist here. */
    static Optional<PluginSettings> read(String name, ConfigSection entry) {
        ConfigSection arguments = entry.section("arguments");
        boolean hierarchy = entry.isOn(HIERARCHY, false);
        PluginSettings settings = switch (name) {
            case "priority" -> new PluginSettings.Priority();
            case "conformance" -> new PluginSettings.Conformance();
            case "drf" -> new PluginSettings.Drf(hierarchy);
            case "proportion" -> new PluginSettings.Proportion();
            case "gang" ->
                new PluginSettings.Gang(
                        arguments.positiveDuration("gang.releaseAfter").orElse(Duration.ofMinutes(1)));
            case "capacity" -> capacity(arguments, hierarchy);
            case "pdb" -> new PluginSettings.Pdb();
            case "cdp" -> new PluginSettings.Cdp();
            case "sla" ->
                new PluginSettings.Sla(
                        arguments.positiveDuration("sla-waiting-time").orElse(null));
            case "resourcequota" -> new PluginSettings.ResourceQuota();
            case "task-topology" ->
                new PluginSettings.TaskTopology(
                        arguments.nonNegativeInt("task-topology.weight").orElse(1));
            case "network-topology-aware" -> networkTopology(arguments);
            case "resource-strategy-fit" -> NestedArguments.strategyFit(arguments);
            case "tdm" -> NestedArguments.tdm(arguments);
            case "usage" -> NestedArguments.usage(arguments);
            case "rescheduling" -> NestedArguments.rescheduling(arguments);
            case "overcommit" ->
                new PluginSettings.Overcommit(arguments
                        .argument(
                                "overcommit-factor",
                                "a number, 1 or more",
                                text -> Optional.of(Double.parseDouble(text))
                                        .filter(factor -> factor >= 1 && Double.isFinite(factor)))
                        .orElse(1.2));
            case "predicates" -> predicates(arguments);
            case "nodeorder" -> nodeOrder(arguments);
            case "binpack" -> binpack(arguments);
            case "nodegroup" -> nodeGroup(arguments, hierarchy);
            default -> null;
        };
        if (settings == null) {
            entry.warn(
                    "name",
                    INERT_PLUGINS.contains(name)
                            ? "plugin " + name + " is accepted but has no effect"
                            : name.isEmpty()
                                    ? "a plugin without a name is skipped"
                                    : "unknown plugin \"" + name + "\" is skipped"
                                            + Names.didYouMean(
                                                    name,
                                                    Stream.concat(PLUGINS.stream(), INERT_PLUGINS.stream())
                                                            .toList()));
            return Optional.empty();
        }
        if (hierarchy && !Set.of("nodegroup", "drf", "capacity").contains(name)) {
            entry.warnIfPresent(List.of(HIERARCHY));
        }
        arguments.warnOfUnknownKeys();
        return Optional.of(settings);
    }

    private static PluginSettings predicates(ConfigSection arguments) {
        arguments.warnIfPresent(INERT_PREDICATES);
        return new PluginSettings.Predicates(
                arguments.flag("predicate.NodeAffinityEnable").orElse(true),
                arguments.flag("predicate.TaintTolerationEnable").orElse(true),
                arguments.flag("predicate.NodePortsEnable").orElse(true),
                arguments.flag("predicate.PodAffinityEnable").orElse(true),
                arguments.flag("predicate.PodTopologySpreadEnable").orElse(true),
                new PluginSettings.Volumes(
                        arguments.flag("predicate.VolumeBindingEnable").orElse(true),
                        arguments.flag("predicate.VolumeZoneEnable").orElse(true),
                        arguments.flag("predicate.NodeVolumeLimitsEnable").orElse(true),
                        Duration.ofSeconds(Math.max(
                                1,
                                arguments
                                        .nonNegativeInt("volumebinding.bindTimeoutSeconds")
                                        .orElse(600))),
                        arguments.nonNegativeInt("volumebinding.weight").orElse(1)));
    }

    private static PluginSettings nodeOrder(ConfigSection arguments) {
        return new PluginSettings.NodeOrder(
                arguments.nonNegativeInt("leastrequested.weight").orElse(null),
                arguments.nonNegativeInt("mostrequested.weight").orElse(0),
                arguments.nonNegativeInt("balancedresource.weight").orElse(null),
                arguments.nonNegativeInt("nodeaffinity.weight").orElse(2),
                arguments.nonNegativeInt("tainttoleration.weight").orElse(3),
                arguments.nonNegativeInt("podaffinity.weight").orElse(2),
                arguments.nonNegativeInt("imagelocality.weight").orElse(1),
                arguments.nonNegativeInt("podtopologyspread.weight").orElse(2));
    }

    private static PluginSettings binpack(ConfigSection arguments) {
        return new PluginSettings.Binpack(
                arguments.nonNegativeInt("binpack.weight").orElse(1), packingWeights(arguments, "binpack."));
    }

    private static Map<String, Integer> packingWeights(ConfigSection arguments, String prefix) {
        var weights = new HashMap<String, Integer>();
        weights.put(Quantities.CPU, arguments.nonNegativeInt(prefix + "cpu").orElse(1));
        weights.put(
                Quantities.MEMORY, arguments.nonNegativeInt(prefix + "memory").orElse(1));
        for (String resource : arguments.commaSeparated(prefix + "resources")) {
            weights.put(
                    resource,
                    arguments.nonNegativeInt(prefix + "resources." + resource).orElse(1));
        }
        return Map.copyOf(weights);
    }

    private static PluginSettings capacity(ConfigSection arguments, boolean hierarchy) {
        arguments.warnIfPresent(
                List.of("capacity.DynamicResourceAllocationEnable", "capacity.DRAConsumableCapacityEnable"));
        return new PluginSettings.Capacity(
                hierarchy, arguments.nonNegativeInt("ancestorReclaimLevel").orElse(0));
    }

    private static PluginSettings networkTopology(ConfigSection arguments) {
        arguments.warnIfPresent(List.of("hypernode.gradient.evict.max-hypernodes"));
        return new PluginSettings.NetworkTopology(
                arguments.nonNegativeInt("weight").orElse(1),
                packingWeights(arguments, "hypernode.binpack."),
                arguments.flag("hypernode.binpack.normal-pod.enable").orElse(true),
                arguments
                        .nonNegativeNumber("hypernode.binpack.normal-pod.fading")
                        .orElse(0.8));
    }

    private static PluginSettings nodeGroup(ConfigSection arguments, boolean inherit) {
        boolean strict = arguments.flag("strict").orElse(true);
        WithoutAffinity without =
                arguments.flag("nodegroup.unrestrictedWithoutAffinity").orElse(false)
                        ? WithoutAffinity.ANYWHERE
                        : strict ? WithoutAffinity.NOWHERE : WithoutAffinity.UNGROUPED_NODES;
        return new PluginSettings.NodeGroup(
                without, arguments.flag("enablePreferredOrder").orElse(false), inherit);
    }
}
