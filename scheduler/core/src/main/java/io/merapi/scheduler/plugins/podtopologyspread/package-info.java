/**
 * Topology spread constraints, which the {@code predicates} plugin uses to filter and the {@code nodeorder} plugin to
 * score.
 */
@NullMarked
package io.merapi.scheduler.plugins.podtopologyspread;

import org.jspecify.annotations.NullMarked;
