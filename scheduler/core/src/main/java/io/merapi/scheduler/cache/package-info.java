/** The cluster as the scheduler sees it, updated in place by one thread. It keeps accounts and decides nothing. */
@NullMarked
package io.merapi.scheduler.cache;

import org.jspecify.annotations.NullMarked;
