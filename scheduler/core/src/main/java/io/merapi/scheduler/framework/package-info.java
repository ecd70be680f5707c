/**
 * The extension points of the scheduler, and the {@link Framework} that runs the configured plugins at each of them.
 * {@link Plugin} lists the extension points. This package depends on no plugin.
 */
@NullMarked
package io.merapi.scheduler.framework;

import org.jspecify.annotations.NullMarked;
