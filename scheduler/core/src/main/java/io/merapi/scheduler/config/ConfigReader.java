package io.merapi.scheduler.config;

import io.merapi.api.BoundedYaml;
import io.merapi.api.Names;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.scheduler.config.SchedulerConfig.Action;
import io.merapi.scheduler.config.SchedulerConfig.PluginEntry;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.nodes.Node;

/**
 * Parses volcano-scheduler.conf. Every file that Volcano loads must load here too, so most mistakes only add a warning.
 */
final class ConfigReader {
    private static final Map<String, Action> ACTIONS = Arrays.stream(Action.values())
            .collect(Collectors.toUnmodifiableMap(action -> action.name().toLowerCase(Locale.ROOT), action -> action));

    private static final int MAX_WARNINGS = 100;

    private ConfigReader() {}

    static SchedulerConfig read(String text, KnownPlugins<?> known) {
        Set<ConfigSection.Warning> warnings = new LinkedHashSet<>();
        var file = new ConfigSection(document(text), "the configuration", warnings);
        Set<Action> actions = actions(file);
        Map<String, PluginEntry> plugins = TierReader.read(file, known);
        if (plugins.values().stream().noneMatch(plugin -> plugin.settings() instanceof PluginSettings.GangScheduling)) {
            file.warn("tiers", "the gang plugin is not listed, so pods are bound one by one, whatever their minimum");
        }
        ActionSettings settings = ActionSettings.read(file, new TreeSet<>(ACTIONS.keySet()));
        NodeMetricsSettings nodeMetricsSettings = loadSource(file);
        for (String name : known.namesWith(PluginDefinition.Trait.NEEDS_NODE_LOAD)) {
            if (plugins.containsKey(name) && nodeMetricsSettings == null) {
                file.warn("tiers", "plugin " + name + " has no effect without a source of node load under metrics");
            }
        }
        List<String> shuffling = known.namesWith(PluginDefinition.Trait.NEEDS_SHUFFLE);
        if (!actions.contains(Action.SHUFFLE) && shuffling.stream().anyMatch(plugins::containsKey)) {
            file.warn("actions", "without the shuffle action, " + String.join(" and ", shuffling) + " move no pod");
        }
        file.warnOfUnknownKeys();
        return new SchedulerConfig(
                actions,
                List.copyOf(plugins.values()),
                List.copyOf(known.alwaysOn()),
                settings,
                nodeMetricsSettings,
                VgpuResources.DEFAULT,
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

    private static @Nullable NodeMetricsSettings loadSource(ConfigSection file) {
        ConfigSection metrics = file.nested("metrics");
        if (metrics.keys().isEmpty()) {
            return null;
        }
        Optional<NodeMetricsSettings.Type> type = metrics.argument(
                "type",
                "prometheus, prometheus_adaptor or elasticsearch",
                text -> Optional.of(NodeMetricsSettings.Type.valueOf(text.toUpperCase(Locale.ROOT))));
        var source = new NodeMetricsSettings(
                type.orElse(NodeMetricsSettings.Type.PROMETHEUS),
                metrics.string("address").orElse(""),
                metrics.positiveDuration("interval").orElse(Duration.ofSeconds(30)),
                metrics.flag("tls.insecureSkipVerify").orElse(false),
                metrics.string("elasticsearch.index").orElse(""),
                metrics.string("elasticsearch.username").orElse(""),
                metrics.string("elasticsearch.password").orElse(""),
                metrics.string("elasticsearch.hostnameFieldName").orElse(""));
        metrics.warnOfUnknownKeys();
        if (source.address().isEmpty() && source.type() != NodeMetricsSettings.Type.PROMETHEUS_ADAPTOR) {
            file.warn("metrics", "metrics has no address, so no load is read");
            return null;
        }
        return source;
    }
}
