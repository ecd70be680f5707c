@NullMarked
package io.merapi.client.transport;

import org.jspecify.annotations.NullMarked;
