package io.merapi.scheduler.config;

import io.merapi.api.GoDurations;
import io.merapi.api.Names;
import io.merapi.api.Quantities;
import io.merapi.scheduler.config.PluginSettings.NodeGroup.WithoutAffinity;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
            "nodegroup");
    private static final List<String> INERT_PLUGINS = List.of(
            "capacity",
            "cdp",
            "deviceshare",
            "extender",
            "network-topology-aware",
            "numa-aware",
            "pdb",
            "rescheduling",
            "resource-strategy-fit",
            "resourcequota",
            "sla",
            "task-topology",
            "tdm",
            "usage");
    private static final List<String> INERT_PREDICATES = List.of(
            "predicate.NodePortsEnable",
            "predicate.PodAffinityEnable",
            "predicate.NodeVolumeLimitsEnable",
            "predicate.VolumeZoneEnable",
            "predicate.PodTopologySpreadEnable",
            "predicate.VolumeBindingEnable",
            "predicate.CacheEnable",
            "predicate.DynamicResourceAllocationEnable",
            "volumebinding.bindTimeoutSeconds",
            "volumebinding.weight",
            "volumebinding.shape",
            "dynamicresources.filterTimeoutSeconds");
    private static final String HIERARCHY = "enableHierarchy";

    private PluginArguments() {}

    /** Empty, with a warning, for a plugin that does not exist here. */
    static Optional<PluginSettings> read(String name, Section entry) {
        Section arguments = entry.section("arguments");
        boolean hierarchy = entry.isOn(HIERARCHY, false);
        PluginSettings settings = switch (name) {
            case "priority" -> new PluginSettings.Priority();
            case "conformance" -> new PluginSettings.Conformance();
            case "drf" -> new PluginSettings.Drf();
            case "proportion" -> new PluginSettings.Proportion();
            case "gang" ->
                new PluginSettings.Gang(arguments
                        .argument(
                                "gang.releaseAfter",
                                "a positive duration such as 90s",
                                text -> Optional.of(GoDurations.parse(text)).filter(Duration::isPositive))
                        .orElse(Duration.ofMinutes(1)));
            case "overcommit" ->
                new PluginSettings.Overcommit(arguments
                        .argument(
                                "overcommit-factor",
                                "a number, 1 or more",
                                text -> Optional.of(Double.parseDouble(text)).filter(factor -> factor >= 1))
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
        if (hierarchy && !(settings instanceof PluginSettings.NodeGroup)) {
            entry.withoutEffect(List.of(HIERARCHY));
        }
        arguments.warnOfUnknownKeys();
        return Optional.of(settings);
    }

    private static PluginSettings predicates(Section arguments) {
        arguments.withoutEffect(INERT_PREDICATES);
        return new PluginSettings.Predicates(
                arguments.flag("predicate.NodeAffinityEnable").orElse(true),
                arguments.flag("predicate.TaintTolerationEnable").orElse(true));
    }

    private static PluginSettings nodeOrder(Section arguments) {
        arguments.withoutEffect(List.of("podaffinity.weight", "imagelocality.weight", "podtopologyspread.weight"));
        return new PluginSettings.NodeOrder(
                arguments.weight("leastrequested.weight").orElse(null),
                arguments.weight("mostrequested.weight").orElse(0),
                arguments.weight("balancedresource.weight").orElse(null),
                arguments.weight("nodeaffinity.weight").orElse(2),
                arguments.weight("tainttoleration.weight").orElse(3));
    }

    private static PluginSettings binpack(Section arguments) {
        var weights = new HashMap<String, Integer>();
        weights.put(Quantities.CPU, arguments.weight("binpack.cpu").orElse(1));
        weights.put(Quantities.MEMORY, arguments.weight("binpack.memory").orElse(1));
        String listed = arguments
                .argument("binpack.resources", "a comma-separated list of resources", Optional::of)
                .orElse("");
        Arrays.stream(listed.split(",", -1))
                .map(String::strip)
                .filter(resource -> !resource.isEmpty())
                .forEach(resource -> weights.put(
                        resource,
                        arguments.weight("binpack.resources." + resource).orElse(1)));
        return new PluginSettings.Binpack(arguments.weight("binpack.weight").orElse(1), Map.copyOf(weights));
    }

    private static PluginSettings nodeGroup(Section arguments, boolean inherit) {
        boolean strict = arguments.flag("strict").orElse(true);
        WithoutAffinity without =
                arguments.flag("nodegroup.unrestrictedWithoutAffinity").orElse(false)
                        ? WithoutAffinity.ANYWHERE
                        : strict ? WithoutAffinity.NOWHERE : WithoutAffinity.UNGROUPED_NODES;
        return new PluginSettings.NodeGroup(
                without, arguments.flag("enablePreferredOrder").orElse(false), inherit);
    }
}
