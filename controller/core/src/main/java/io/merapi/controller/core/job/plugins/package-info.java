/** What a job's plugins and volumes add to its pods, and the objects that those pods then need. */
@NullMarked
package io.merapi.controller.core.job.plugins;

import org.jspecify.annotations.NullMarked;
