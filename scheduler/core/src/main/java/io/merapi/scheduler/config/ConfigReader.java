package io.merapi.scheduler.config;

import io.merapi.api.Names;
import io.merapi.scheduler.config.SchedulerConfig.Action;
import io.merapi.scheduler.config.SchedulerConfig.Plugin;
import io.merapi.scheduler.config.SchedulerConfig.Switch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.schema.JsonSchema;

/** Reads the file's outline: actions, tiers and switches. It loads whatever Volcano loads. */
final class ConfigReader {
    private static final List<String> INERT_ACTIONS =
            List.of("preempt", "reclaim", "gangpreempt", "gangreclaim", "shuffle");
    /** These govern eviction, and with none taking place, off is how they already stand. */
    private static final List<String> EVICTION_SWITCHES = List.of(
            "enablePreemptable",
            "enableReclaimable",
            "enablePreemptive",
            "enableJobStarving",
            "enableJobPipelined",
            "enabledVictim");

    private static final List<String> INERT_SWITCHES = List.of(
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

    private ConfigReader() {}

    static SchedulerConfig read(String text) {
        Set<Section.Warning> warnings = new LinkedHashSet<>();
        var file = new Section(document(text), "the configuration", warnings);
        Set<Action> actions = actions(file);
        var plugins = new LinkedHashMap<String, Plugin>();
        for (Section tier : file.sections("tiers")) {
            tier.sections("plugins").forEach(entry -> plugin(entry, plugins));
            tier.warnOfUnknownKeys();
        }
        if (!plugins.containsKey("gang")) {
            file.warn("tiers", "the gang plugin is not listed, so pods are bound one by one, whatever their minimum");
        }
        file.withoutEffect(List.of("configurations", "metrics"));
        file.warnOfUnknownKeys();
        return new SchedulerConfig(
                actions,
                List.copyOf(plugins.values()),
                warnings.stream()
                        .sorted(Comparator.comparingInt(Section.Warning::line))
                        .map(warning -> "line " + warning.line() + ": " + warning.text())
                        .toList());
    }

    private static Node document(String text) {
        List<Node> documents = new ArrayList<>();
        try {
            // The core schema would expand merge keys itself, and never end on a mapping that merges itself.
            new Compose(LoadSettings.builder().setSchema(new JsonSchema()).build())
                    .composeAllFromString(text)
                    .forEach(documents::add);
        } catch (MarkedYamlEngineException e) {
            throw new ConfigException(
                    e.getProblemMark().map(mark -> mark.getLine() + 1).orElse(1), "not valid YAML: " + e.getProblem());
        } catch (ReaderException e) {
            int line = 1
                    + (int) text.codePoints()
                            .limit(e.getPosition())
                            .filter(character -> character == '\n')
                            .count();
            throw new ConfigException(
                    line, "not valid YAML: it holds the control character U+%04X".formatted(e.getCodePoint()));
        } catch (YamlEngineException e) {
            throw new ConfigException(1, "not valid YAML: " + e.getMessage());
        } catch (StackOverflowError e) {
            throw new ConfigException(1, "the YAML is nested too deeply");
        }
        documents.removeIf(Section::isNull);
        if (documents.size() > 1) {
            throw new ConfigException(
                    documents
                            .get(1)
                            .getStartMark()
                            .map(mark -> mark.getLine() + 1)
                            .orElse(1),
                    "a second document starts here; the file must hold one");
        }
        return documents.stream().findFirst().orElseThrow(() -> new ConfigException(1, "the file is empty"));
    }

    private static Set<Action> actions(Section file) {
        Map<String, Action> byName = Arrays.stream(Action.values())
                .collect(Collectors.toMap(action -> action.name().toLowerCase(Locale.ROOT), action -> action));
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
            if (byName.containsKey(name)) {
                actions.add(byName.get(name));
            } else if (INERT_ACTIONS.contains(name)) {
                file.warn("actions", "action " + name + " is accepted but has no effect");
            } else {
                List<String> all = Stream.concat(byName.keySet().stream(), INERT_ACTIONS.stream())
                        .toList();
                throw file.error(
                        "actions",
                        name.isEmpty()
                                ? "actions has an empty item"
                                : "unknown action \"" + name + "\"" + Names.didYouMean(name, all));
            }
        }
        return Set.copyOf(actions);
    }

    private static void plugin(Section entry, Map<String, Plugin> plugins) {
        String name = entry.text("name").orElse("");
        Set<Switch> switches = Arrays.stream(Switch.values())
                .filter(candidate -> entry.isOn(candidate.key, true))
                .collect(Collectors.toUnmodifiableSet());
        EVICTION_SWITCHES.forEach(key -> entry.isOn(key, true));
        entry.withoutEffect(INERT_SWITCHES);
        PluginArguments.read(name, entry).ifPresent(settings -> {
            if (plugins.putIfAbsent(name, new Plugin(settings, switches)) != null) {
                entry.warn("name", "plugin " + name + " is listed twice; the first counts");
            }
        });
        entry.warnOfUnknownKeys();
    }
}
