/**
 * Capacity that is kept for pods that are not bound. Every hold has a cause and an end.
 */
@NullMarked
package io.merapi.scheduler.hold;

import org.jspecify.annotations.NullMarked;
