/** The limit on a job's running time under a QueuePolicy, and the record of how much of it the job has used. */
@NullMarked
package io.merapi.api.runlimit;

import org.jspecify.annotations.NullMarked;
