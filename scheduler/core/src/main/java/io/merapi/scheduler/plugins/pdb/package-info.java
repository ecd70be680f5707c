/** The {@code pdb} plugin: evictions respect PodDisruptionBudgets. */
@NullMarked
package io.merapi.scheduler.plugins.pdb;

import org.jspecify.annotations.NullMarked;
