/** The kinds that make jobs: CronJob, and JobFlow with its JobTemplates. */
@NullMarked
package io.merapi.controller.core.jobowner;

import org.jspecify.annotations.NullMarked;
