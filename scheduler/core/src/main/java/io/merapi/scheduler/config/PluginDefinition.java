package io.merapi.scheduler.config;

import java.util.Set;
import java.util.function.Function;

/** A plugin that the configuration file can list: its name there, and how to parse its arguments. */
public record PluginDefinition<S extends PluginSettings>(String name, ArgumentParser<S> parser, Set<Trait> traits) {
    /** Parses a plugin's {@code arguments}. Every key that it does not read gets a warning. */
    public interface ArgumentParser<S> {
        /** {@code hierarchy} is the {@code enableHierarchy} switch of the plugin's entry. */
        S parse(ConfigSection arguments, boolean hierarchy);
    }

    /** What {@link ConfigReader} must know about a plugin to warn of settings that have no effect. */
    public enum Trait {
        /** It reads {@code enableHierarchy}. */
        HIERARCHICAL,
        /** It does nothing unless {@code metrics} names a source of node load. */
        NEEDS_NODE_LOAD,
        /** It evicts pods only if the shuffle action is on. */
        NEEDS_SHUFFLE,
        /** It protects pods from eviction even if {@code enablePreemptable} or {@code enableReclaimable} is off. */
        ALWAYS_PROTECTS
    }

    public static <S extends PluginSettings> PluginDefinition<S> of(
            String name, Function<ConfigSection, S> parser, Trait... traits) {
        return new PluginDefinition<>(name, (arguments, _) -> parser.apply(arguments), Set.of(traits));
    }

    public static <S extends PluginSettings> PluginDefinition<S> withoutArguments(
            String name, S settings, Trait... traits) {
        return of(name, _ -> settings, traits);
    }

    public static <S extends PluginSettings> PluginDefinition<S> hierarchical(String name, ArgumentParser<S> parser) {
        return new PluginDefinition<>(name, parser, Set.of(Trait.HIERARCHICAL));
    }

    boolean has(Trait trait) {
        return traits.contains(trait);
    }
}
