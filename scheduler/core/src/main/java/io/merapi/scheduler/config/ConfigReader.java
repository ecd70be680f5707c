package io.merapi.scheduler.config;

import io.merapi.api.BoundedYaml;
import io.merapi.api.Names;
import io.merapi.scheduler.config.SchedulerConfig.Action;
import io.merapi.scheduler.config.SchedulerConfig.PluginEntry;
import io.merapi.scheduler.config.SchedulerConfig.PluginSwitch;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.nodes.Node;

/** Reads the file's outline: actions, tiers and switches. It loads whatever Volcano loads. */
final class ConfigReader {
    private static final Map<String, Action> ACTIONS = Arrays.stream(Action.values())
            .collect(Collectors.toUnmodifiableMap(action -> action.name().toLowerCase(Locale.ROOT), action -> action));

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

    private static final int MAX_WARNINGS = 100;

    private ConfigReader() {}

    static SchedulerConfig read(String text) {
        Set<ConfigSection.Warning> warnings = new LinkedHashSet<>();
        var file = new ConfigSection(document(text), "the configuration", warnings);
        Set<Action> actions = actions(file);
        var plugins = new LinkedHashMap<String, PluginEntry>();
        for (ConfigSection tier : file.sections("tiers")) {
            tier.sections("plugins").forEach(entry -> plugin(entry, plugins));
            tier.warnOfUnknownKeys();
        }
        if (!plugins.containsKey("gang")) {
            file.warn("tiers", "the gang plugin is not listed, so pods are bound one by one, whatever their minimum");
        }
        ActionSettings settings = ActionSettings.read(file, new TreeSet<>(ACTIONS.keySet()));
        LoadSource loads = loads(file);
        for (String name : List.of("usage", "rescheduling")) {
            if (plugins.containsKey(name) && loads == null) {
                file.warn("tiers", "plugin " + name + " has no effect without a source of node load under metrics");
            }
        }
        if (!actions.contains(Action.SHUFFLE) && (plugins.containsKey("rescheduling") || plugins.containsKey("tdm"))) {
            file.warn("actions", "without the shuffle action, tdm and rescheduling move no pod");
        }
        file.warnOfUnknownKeys();
        return new SchedulerConfig(
                actions,
                List.copyOf(plugins.values()),
                settings,
                loads,
                warnings.stream()
                        .sorted(Comparator.comparingInt(ConfigSection.Warning::line))
                        .limit(MAX_WARNINGS)
                        .map(warning -> "line " + warning.line() + ": " + warning.text())
                        .toList());
    }

    private static Node document(String text) {
        List<Node> documents;
        try {
            documents = BoundedYaml.compose(text).stream()
                    .filter(document -> !BoundedYaml.isNull(document))
                    .toList();
        } catch (BoundedYaml.InvalidYamlException e) {
            throw new ConfigException(e.line(), e.problem());
        }
        if (documents.size() > 1) {
            throw new ConfigException(
                    BoundedYaml.line(documents.get(1)), "a second document starts here; the file must hold one");
        }
        return documents.stream().findFirst().orElseThrow(() -> new ConfigException(1, "the file is empty"));
    }

    private static Set<Action> actions(ConfigSection file) {
        String list = file.text("actions").orElseThrow(() -> {
            String misspelt = Names.nearest("actions", file.keys()).orElse("");
            return file.error(
                    misspelt,
                    "actions is missing"
                            + (file.keys().contains(misspelt)
                                    ? "; is \"" + misspelt + "\" meant to be it?"
                                    : "; add: actions: \"enqueue, allocate, backfill\""));
        });
        var actions = EnumSet.noneOf(Action.class);
        for (String item : list.split(",", -1)) {
            String name = item.strip();
            if (ACTIONS.containsKey(name)) {
                actions.add(ACTIONS.get(name));
            } else {
                throw file.error(
                        "actions",
                        name.isEmpty()
                                ? "actions has an empty item"
                                : "unknown action \"" + name + "\""
                                        + Names.didYouMean(name, new TreeSet<>(ACTIONS.keySet())));
            }
        }
        return Set.copyOf(actions);
    }

    private static void plugin(ConfigSection entry, Map<String, PluginEntry> plugins) {
        String name = entry.text("name").orElse("");
        Set<PluginSwitch> switches = Arrays.stream(PluginSwitch.values())
                .filter(candidate -> entry.isOn(candidate.key, true))
                .collect(Collectors.toUnmodifiableSet());
        entry.warnIfPresent(IGNORED_SWITCHES);
        if (Set.of("conformance", "pdb", "cdp").contains(name)) {
            Stream.of(PluginSwitch.PREEMPTABLE, PluginSwitch.RECLAIMABLE)
                    .filter(each -> !switches.contains(each))
                    .forEach(off -> entry.warn(
                            off.key,
                            off.key + " has no effect on " + name + ", which protects for as long as it is listed"));
        }
        PluginArguments.read(name, entry).ifPresent(settings -> {
            if (plugins.putIfAbsent(name, new PluginEntry(settings, switches)) != null) {
                entry.warn("name", "plugin " + name + " is listed twice; the first counts");
            }
        });
        entry.warnOfUnknownKeys();
    }

    private static @Nullable LoadSource loads(ConfigSection file) {
        ConfigSection metrics = file.nested("metrics");
        if (metrics.keys().isEmpty()) {
            return null;
        }
        Optional<LoadSource.Type> type = metrics.argument(
                "type",
                "prometheus, prometheus_adaptor or elasticsearch",
                text -> Optional.of(LoadSource.Type.valueOf(text.toUpperCase(Locale.ROOT))));
        var source = new LoadSource(
                type.orElse(LoadSource.Type.PROMETHEUS),
                metrics.string("address").orElse(""),
                metrics.positiveDuration("interval").orElse(Duration.ofSeconds(30)),
                metrics.flag("tls.insecureSkipVerify").orElse(false),
                metrics.string("elasticsearch.index").orElse(""),
                metrics.string("elasticsearch.username").orElse(""),
                metrics.string("elasticsearch.password").orElse(""),
                metrics.string("elasticsearch.hostnameFieldName").orElse(""));
        metrics.warnOfUnknownKeys();
        if (source.address().isEmpty() && source.type() != LoadSource.Type.PROMETHEUS_ADAPTOR) {
            file.warn("metrics", "metrics has no address, so no load is read");
            return null;
        }
        return source;
    }
}
