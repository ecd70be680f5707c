/** The {@code resourcequota} plugin, which is only a name: ResourceQuotas are enforced whether or not it is listed. */
@NullMarked
package io.merapi.scheduler.plugins.resourcequota;

import org.jspecify.annotations.NullMarked;
