/**
 * What each queue deserves at one moment. {@code Shares} divides each pool by weight, and GPUs across all pools by maximum flow.
 */
@NullMarked
package io.merapi.scheduler.fairshare;

import org.jspecify.annotations.NullMarked;
