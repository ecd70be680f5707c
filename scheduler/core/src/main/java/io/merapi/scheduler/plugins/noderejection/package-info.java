/** An always-on plugin: backs off from nodes whose kubelet rejects pods. */
@NullMarked
package io.merapi.scheduler.plugins.noderejection;

import org.jspecify.annotations.NullMarked;
