/** The API group scheduling.volcano.sh. */
@NullMarked
package io.merapi.api.scheduling;

import org.jspecify.annotations.NullMarked;
