/** The history of each PodGroup that is not a vcjob's: when it ran, and why each run ended. */
@NullMarked
package io.merapi.scheduler.history;

import org.jspecify.annotations.NullMarked;
