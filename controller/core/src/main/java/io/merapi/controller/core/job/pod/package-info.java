/** One pod of a job: building its manifest, and reading its status. */
@NullMarked
package io.merapi.controller.core.job.pod;

import org.jspecify.annotations.NullMarked;
