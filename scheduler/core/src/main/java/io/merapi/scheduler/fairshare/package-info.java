/**
 * Computes what each queue deserves by its weight. {@link FairShares} divides each pool by weighted max-min fairness,
 * and GPUs across all pools by maximum flow.
 */
@NullMarked
package io.merapi.scheduler.fairshare;

import org.jspecify.annotations.NullMarked;
