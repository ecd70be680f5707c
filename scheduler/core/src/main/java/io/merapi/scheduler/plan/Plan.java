package io.merapi.scheduler.plan;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of one scheduling cycle.
 *
 * @param wakeAt when to run another cycle even if nothing changes, or null if there is no need
 */
public record Plan(List<Effect> effects, @Nullable Instant wakeAt) {}
