/** Lifecycle policies: detects events such as PodFailed, and finds the actions that they trigger. */
@NullMarked
package io.merapi.controller.core.job.policy;

import org.jspecify.annotations.NullMarked;
