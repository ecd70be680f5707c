/** Plans a CronJob. */
@NullMarked
package io.merapi.controller.core.cronjob;

import org.jspecify.annotations.NullMarked;
