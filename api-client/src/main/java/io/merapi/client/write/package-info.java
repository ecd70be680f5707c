@NullMarked
package io.merapi.client.write;

import org.jspecify.annotations.NullMarked;
