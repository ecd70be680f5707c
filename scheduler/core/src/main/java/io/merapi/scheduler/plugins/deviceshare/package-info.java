/** The {@code deviceshare} plugin: the settings of Volcano's vGPU contract, and the score of its policies. */
@NullMarked
package io.merapi.scheduler.plugins.deviceshare;

import org.jspecify.annotations.NullMarked;
