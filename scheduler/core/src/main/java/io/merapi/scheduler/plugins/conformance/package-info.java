/** The {@code conformance} plugin: system-critical pods are never evicted. */
@NullMarked
package io.merapi.scheduler.plugins.conformance;

import org.jspecify.annotations.NullMarked;
