/**
 * Inter-pod affinity, which the {@code predicates} plugin uses to filter and the {@code nodeorder} plugin to score.
 */
@NullMarked
package io.merapi.scheduler.plugins.interpodaffinity;

import org.jspecify.annotations.NullMarked;
