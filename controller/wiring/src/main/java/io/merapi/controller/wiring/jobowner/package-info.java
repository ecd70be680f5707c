/**
 * What the controllers of CronJobs, JobFlows and JobTemplates share: each plans one object together with the Jobs that
 * came from it.
 */
@NullMarked
package io.merapi.controller.wiring.jobowner;

import org.jspecify.annotations.NullMarked;
