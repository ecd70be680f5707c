/** Derives the next entries of a job's history from its pods and its change of phase. */
@NullMarked
package io.merapi.controller.core.job.history;

import org.jspecify.annotations.NullMarked;
