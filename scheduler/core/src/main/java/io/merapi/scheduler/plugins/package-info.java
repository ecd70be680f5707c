/**
 * The {@link PluginRegistry}, and one subpackage for each plugin. To add a plugin, follow "Adding a plugin" in
 * docs/architecture.md.
 */
@NullMarked
package io.merapi.scheduler.plugins;

import org.jspecify.annotations.NullMarked;
