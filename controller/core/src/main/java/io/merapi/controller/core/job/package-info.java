/** From a job and its pods as they are, to the writes that move it on. */
@NullMarked
package io.merapi.controller.core.job;

import org.jspecify.annotations.NullMarked;
