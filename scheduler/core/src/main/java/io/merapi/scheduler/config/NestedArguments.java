package io.merapi.scheduler.config;

import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.config.PluginSettings.StrategyFit;
import io.merapi.scheduler.config.PluginSettings.Tdm;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the plugins whose arguments are more than a flat list of values. */
final class NestedArguments {
    private static final String ZONE = "tdm.revocable-zone.";
    private static final Pattern WINDOW =
            Pattern.compile("([01]?\\d|2[0-3]):([0-5]\\d)\\s*-\\s*([01]?\\d|2[0-3]):([0-5]\\d)");

    private NestedArguments() {}

    static PluginSettings strategyFit(ConfigSection arguments) {
        var strategies = new TreeMap<String, StrategyFit.Strategy>();
        ConfigSection resources = arguments.nested("resources");
        for (String resource : resources.keys()) {
            ConfigSection entry = resources.nested(resource);
            strategies.put(
                    resource,
                    new StrategyFit.Strategy(
                            entry.argument(
                                            "type",
                                            "MostAllocated or LeastAllocated",
                                            text -> Optional.of(text)
                                                    .filter(Set.of("MostAllocated", "LeastAllocated")::contains))
                                    .equals(Optional.of("MostAllocated")),
                            entry.nonNegativeInt("weight").orElse(1)));
            entry.warnOfUnknownKeys();
        }
        if (strategies.isEmpty()) {
            List.of(Quantities.CPU, Quantities.MEMORY)
                    .forEach(resource -> strategies.put(resource, new StrategyFit.Strategy(false, 1)));
        }
        ConfigSection sra = arguments.nested("sra");
        ConfigSection weights = sra.nested("resourceWeight");
        ConfigSection proportional = arguments.nested("proportional");
        ConfigSection proportions = proportional.nested("resourceProportion");
        var settings = new StrategyFit(
                arguments.nonNegativeInt("resourceStrategyFitWeight").orElse(10),
                strategies,
                sra.nonNegativeInt("weight").orElse(1),
                ifEnabled(sra, resource -> weights.nonNegativeInt(resource).orElse(1)),
                ifEnabled(
                        proportional,
                        resource -> new StrategyFit.Companions(
                                proportions.nonNegativeNumber(resource + ".cpu").orElse(1.0),
                                proportions
                                        .nonNegativeNumber(resource + ".memory")
                                        .orElse(1.0))));
        List.of(sra, weights, proportional, proportions).forEach(ConfigSection::warnOfUnknownKeys);
        return settings;
    }

    private static <V> Map<String, V> ifEnabled(ConfigSection feature, Function<String, V> perResource) {
        var values = new TreeMap<String, V>();
        feature.commaSeparated("resources").forEach(resource -> values.put(resource, perResource.apply(resource)));
        return feature.flag("enable").orElse(false) ? values : Map.of();
    }

    static PluginSettings tdm(ConfigSection arguments) {
        var zones = new TreeMap<String, Tdm.Window>();
        for (String key : arguments.keys()) {
            if (key.startsWith(ZONE)) {
                arguments
                        .argument(key, "a window such as 22:00-06:00", NestedArguments::window)
                        .ifPresent(window -> zones.put(key.substring(ZONE.length()), window));
            }
        }
        return new Tdm(
                zones,
                arguments.positiveDuration("tdm.evict.period").orElse(Duration.ofMinutes(1)),
                arguments
                        .argument(
                                "tdm.timezone",
                                "a time zone such as Asia/Jakarta",
                                text -> Optional.of(text)
                                        .filter(ZoneId.getAvailableZoneIds()::contains)
                                        .map(ZoneId::of))
                        .orElse(ZoneOffset.UTC));
    }

    private static Optional<Tdm.Window> window(String text) {
        return Optional.of(WINDOW.matcher(text))
                .filter(Matcher::matches)
                .map(times -> new Tdm.Window(
                        LocalTime.of(Integer.parseInt(times.group(1)), Integer.parseInt(times.group(2))),
                        LocalTime.of(Integer.parseInt(times.group(3)), Integer.parseInt(times.group(4)))));
    }

    static PluginSettings usage(ConfigSection arguments) {
        ConfigSection thresholds = arguments.nested("thresholds");
        var settings = new PluginSettings.Usage(
                arguments.nonNegativeInt("usage.weight").orElse(5),
                arguments.nonNegativeInt("cpu.weight").orElse(1),
                arguments.nonNegativeInt("memory.weight").orElse(1),
                thresholds.nonNegativeNumber("cpu").orElse(80.0),
                thresholds.nonNegativeNumber("mem").orElse(80.0));
        thresholds.warnOfUnknownKeys();
        return settings;
    }

    static PluginSettings rescheduling(ConfigSection arguments) {
        arguments.warnIfPresent(List.of("metricsPeriod"));
        ConfigSection params = arguments.empty();
        for (ConfigSection strategy : arguments.nestedList("strategies")) {
            String name = strategy.string("name").orElse("");
            if (name.equals("lowNodeUtilization")) {
                params = strategy.nested("params");
                strategy.warnOfUnknownKeys();
            } else {
                strategy.warn("name", "strategy \"" + name + "\" has no effect; only lowNodeUtilization has");
            }
        }
        ConfigSection low = params.nested("thresholds");
        ConfigSection high = params.nested("targetThresholds");
        var settings = new PluginSettings.Rescheduling(
                arguments.positiveDuration("interval").orElse(Duration.ofMinutes(5)),
                low.nonNegativeNumber("cpu").orElse(100.0),
                low.nonNegativeNumber("memory").orElse(100.0),
                high.nonNegativeNumber("cpu").orElse(100.0),
                high.nonNegativeNumber("memory").orElse(100.0));
        List.of(low, high).forEach(marks -> marks.warnIfPresent(List.of("pods")));
        List.of(low, high, params).forEach(ConfigSection::warnOfUnknownKeys);
        return settings;
    }
}
