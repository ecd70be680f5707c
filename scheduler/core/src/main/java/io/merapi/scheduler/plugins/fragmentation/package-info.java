/**
 * The {@code fragmentation} plugin: puts a GPU pod on the node and card where it leaves the least GPU that the pods
 * recently seen could not use.
 */
@NullMarked
package io.merapi.scheduler.plugins.fragmentation;

import org.jspecify.annotations.NullMarked;
