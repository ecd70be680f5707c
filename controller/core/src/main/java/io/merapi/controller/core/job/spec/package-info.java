/** A job's spec, parsed and with defaults applied. */
@NullMarked
package io.merapi.controller.core.job.spec;

import org.jspecify.annotations.NullMarked;
