/** {@code ./dev images}: writes the services' container images with Jib, with no Docker daemon. */
@NullMarked
package io.merapi.images;

import org.jspecify.annotations.NullMarked;
