/** Keeps a pod off the nodes where the only shared cards with capacity are ones that it may not use. It is always on. */
@NullMarked
package io.merapi.scheduler.plugins.sharedcards;

import org.jspecify.annotations.NullMarked;
