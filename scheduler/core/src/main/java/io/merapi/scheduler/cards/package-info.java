/**
 * GPU cards that several pods use at once: what a pod needs of them, what is booked on a node's cards, and what still
 * fits. A node's allocatable gives only sums, and two cards with 8Gi free each cannot take a pod of 16Gi.
 */
@NullMarked
package io.merapi.scheduler.cards;

import org.jspecify.annotations.NullMarked;
