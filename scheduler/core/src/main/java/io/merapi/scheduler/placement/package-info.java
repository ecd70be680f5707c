/**
 * Finds nodes for a set of pods, all or none. The {@link Placer} creates a {@link PlacementAttempt} for a {@link
 * GangRequest}, and the attempt makes its assignments in a {@link Trial}, which can be undone. Within it, {@code
 * TopologyPlacer} picks a topology domain, {@code PodSetPacker} orders the pods, and {@code NodePicker} picks each
 * node.
 *
 * <p>{@link UnresolvableFitExplainer} explains what can never fit, and {@link CapacityFitExplainer} what does not fit
 * now.
 */
@NullMarked
package io.merapi.scheduler.placement;

import org.jspecify.annotations.NullMarked;
