/** Reconciles Queues: their state, their parent and their PodGroup counters. */
@NullMarked
package io.merapi.controller.wiring.queue;

import org.jspecify.annotations.NullMarked;
