/** Volcano's plugins. Each role is one small interface, and {@link io.merapi.scheduler.plugins.Policy} combines their votes. */
@NullMarked
package io.merapi.scheduler.plugins;

import org.jspecify.annotations.NullMarked;
