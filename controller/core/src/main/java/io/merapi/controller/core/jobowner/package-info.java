/**
 * What the planners of CronJobs, JobFlows and JobTemplates share. These kinds are called job owners, because jobs come
 * from them.
 */
@NullMarked
package io.merapi.controller.core.jobowner;

import org.jspecify.annotations.NullMarked;
