package io.merapi.scheduler.config;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * All the plugins that exist, which the parser needs to be told because this package depends on none of them.
 *
 * @param configurable those that run if the file lists them
 * @param alwaysOn those that run whatever the file says, after the listed ones
 * @param ignored the names of Volcano's plugins that are accepted with a warning, and do nothing
 */
public record KnownPlugins<S extends PluginSettings>(
        List<PluginDefinition<S>> configurable, List<S> alwaysOn, List<String> ignored) {
    public KnownPlugins {
        if (configurable.stream().map(PluginDefinition::name).distinct().count() < configurable.size()) {
            throw new IllegalArgumentException("two plugins have the same name");
        }
    }

    Optional<PluginDefinition<S>> named(String name) {
        return configurable.stream()
                .filter(plugin -> plugin.name().equals(name))
                .findFirst();
    }

    List<String> allNames() {
        return Stream.concat(configurable.stream().map(PluginDefinition::name), ignored.stream())
                .toList();
    }

    List<String> namesWith(PluginDefinition.Trait trait) {
        return configurable.stream()
                .filter(plugin -> plugin.has(trait))
                .map(PluginDefinition::name)
                .toList();
    }
}
