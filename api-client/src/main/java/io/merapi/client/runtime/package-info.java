@NullMarked
package io.merapi.client.runtime;

import org.jspecify.annotations.NullMarked;
