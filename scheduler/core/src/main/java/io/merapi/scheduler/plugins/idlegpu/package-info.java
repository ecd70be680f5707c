/** An always-on plugin: keeps CPU and memory free for idle GPUs. */
@NullMarked
package io.merapi.scheduler.plugins.idlegpu;

import org.jspecify.annotations.NullMarked;
