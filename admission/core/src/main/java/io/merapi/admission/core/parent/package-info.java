/** The kinds that make jobs: CronJob, JobFlow and JobTemplate. */
@NullMarked
package io.merapi.admission.core.parent;

import org.jspecify.annotations.NullMarked;
