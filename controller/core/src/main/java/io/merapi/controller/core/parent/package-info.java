/** The kinds that make jobs: CronJob, and JobFlow with its JobTemplates. */
@NullMarked
package io.merapi.controller.core.parent;

import org.jspecify.annotations.NullMarked;
