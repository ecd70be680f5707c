/** Reconciles CronJobs. */
@NullMarked
package io.merapi.controller.wiring.cronjob;

import org.jspecify.annotations.NullMarked;
