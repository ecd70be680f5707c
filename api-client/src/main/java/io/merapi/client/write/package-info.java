/**
 * Sends writes to the API server by priority, so that reporting never delays a decision. Start at {@link
 * io.merapi.client.write.Writer}.
 */
@NullMarked
package io.merapi.client.write;

import org.jspecify.annotations.NullMarked;
