/** Validation of CronJobs. */
@NullMarked
package io.merapi.admission.core.cronjob;

import org.jspecify.annotations.NullMarked;
