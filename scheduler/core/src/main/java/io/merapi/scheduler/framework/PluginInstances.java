package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.SchedulerConfig.PluginSwitch;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The plugin objects that one configuration creates: the listed ones in file order, then those that are always on. */
final class PluginInstances {
    /** One plugin object, and the switches that are on for it. */
    private record SwitchedPlugin(Plugin plugin, Set<PluginSwitch> switches) {}

    private final List<SwitchedPlugin> plugins = new ArrayList<>();
    private final Set<Class<?>> collected = new HashSet<>();

    PluginInstances(ClusterCache cache) {
        SchedulerConfig config = cache.config();
        config.plugins().forEach(entry -> create(entry.settings(), entry.switches(), cache));
        config.alwaysOnPlugins().forEach(settings -> create(settings, EnumSet.allOf(PluginSwitch.class), cache));
    }

    /** The cast is safe, because the registry's type admits only definitions whose settings are factories. */
    private void create(PluginSettings settings, Set<PluginSwitch> switches, ClusterCache cache) {
        ((PluginFactory) settings).create(cache).forEach(plugin -> plugins.add(new SwitchedPlugin(plugin, switches)));
    }

    /** The plugins that implement the extension point, and have all of these switches on. */
    <P extends Plugin> List<P> collect(Class<P> extensionPoint, PluginSwitch... on) {
        collected.add(extensionPoint);
        return plugins.stream()
                .filter(each -> extensionPoint.isInstance(each.plugin())
                        && each.switches().containsAll(List.of(on)))
                .map(each -> extensionPoint.cast(each.plugin()))
                .toList();
    }

    /** The extension points that {@link #collect} was called for, so that a test can show that none is forgotten. */
    Set<Class<?>> collectedExtensionPoints() {
        return Set.copyOf(collected);
    }
}
