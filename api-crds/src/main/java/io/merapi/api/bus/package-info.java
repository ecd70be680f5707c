/** The API group bus.volcano.sh. */
@NullMarked
package io.merapi.api.bus;

import org.jspecify.annotations.NullMarked;
