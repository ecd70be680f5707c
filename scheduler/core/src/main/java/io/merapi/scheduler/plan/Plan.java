package io.merapi.scheduler.plan;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of one decision.
 *
 * @param wakeAt when to decide again if nothing has changed by then; null if there is no need
 */
public record Plan(List<Effect> effects, @Nullable Instant wakeAt) {}
