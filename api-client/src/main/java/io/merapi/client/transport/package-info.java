/** HTTP to the API server: requests, replies, connections and credentials. */
@NullMarked
package io.merapi.client.transport;

import org.jspecify.annotations.NullMarked;
