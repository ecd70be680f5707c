package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.PluginSettings;
import java.util.List;

/** A plugin's settings, which can create the plugin. Plugins are created anew whenever the configuration changes. */
public interface PluginFactory extends PluginSettings {
    /** Returns the objects that make up the plugin, usually one. They may read the cache, and must not change it. */
    List<Plugin> create(ClusterCache cache);
}
