/** The {@code nodeorder} plugin: kube-scheduler's standard node scores. */
@NullMarked
package io.merapi.scheduler.plugins.nodeorder;

import org.jspecify.annotations.NullMarked;
