/**
 * Volcano's job plugins, such as svc, ssh and pytorch. Each edits the job's pods, and may need objects such as a
 * Service.
 */
@NullMarked
package io.merapi.controller.core.job.plugins;

import org.jspecify.annotations.NullMarked;
