/**
 * Parses volcano-scheduler.conf into a {@link SchedulerConfig}, with a line number for each error and warning. It knows
 * no plugin: each plugin brings a {@link PluginDefinition} that parses its own arguments.
 */
@NullMarked
package io.merapi.scheduler.config;

import org.jspecify.annotations.NullMarked;
