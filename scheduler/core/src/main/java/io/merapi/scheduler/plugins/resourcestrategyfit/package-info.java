/** The {@code resource-strategy-fit} plugin: packs some resources, spreads others, and protects scarce ones. */
@NullMarked
package io.merapi.scheduler.plugins.resourcestrategyfit;

import org.jspecify.annotations.NullMarked;
