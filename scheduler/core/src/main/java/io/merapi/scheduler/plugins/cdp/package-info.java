/** The {@code cdp} (cooldown protection) plugin: a pod that has just started is not evicted. */
@NullMarked
package io.merapi.scheduler.plugins.cdp;

import org.jspecify.annotations.NullMarked;
