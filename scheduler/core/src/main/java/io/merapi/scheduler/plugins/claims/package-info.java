/** An always-on plugin: a pod goes only where its volumes and DRA devices are available. */
@NullMarked
package io.merapi.scheduler.plugins.claims;

import org.jspecify.annotations.NullMarked;
