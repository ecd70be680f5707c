/** {@code ./dev test --real}: tests the images and the chart on a node that really runs its pods. */
@NullMarked
package io.merapi.real;

import org.jspecify.annotations.NullMarked;
