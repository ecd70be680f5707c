/** Leader election with a Lease. Only the leader of a service may write. */
@NullMarked
package io.merapi.client.leaderelection;

import org.jspecify.annotations.NullMarked;
