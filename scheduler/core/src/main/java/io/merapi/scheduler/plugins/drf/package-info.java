/**
 * The {@code drf} plugin: dominant resource fairness between gangs, and with {@code enableHierarchy} between queues.
 */
@NullMarked
package io.merapi.scheduler.plugins.drf;

import org.jspecify.annotations.NullMarked;
