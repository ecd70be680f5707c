/** The API group flow.volcano.sh. */
@NullMarked
package io.merapi.api.flow;

import org.jspecify.annotations.NullMarked;
