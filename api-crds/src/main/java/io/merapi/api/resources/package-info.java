/** Resource quantities, and a pod's effective requests, limits and ResourceQuota scopes. */
@NullMarked
package io.merapi.api.resources;

import org.jspecify.annotations.NullMarked;
