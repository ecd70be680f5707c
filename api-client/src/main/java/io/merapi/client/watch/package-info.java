/**
 * Lists and watches kinds, in place of fabric8's informers. A {@link io.merapi.client.watch.WatchSpec} says what to
 * watch, and {@link io.merapi.client.watch.Watch} runs it.
 */
@NullMarked
package io.merapi.client.watch;

import org.jspecify.annotations.NullMarked;
