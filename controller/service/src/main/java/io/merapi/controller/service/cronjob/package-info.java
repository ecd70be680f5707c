/** The Operator SDK's reconciler of CronJobs. */
@NullMarked
package io.merapi.controller.service.cronjob;

import org.jspecify.annotations.NullMarked;
