/** Builds the services' images into tars, without a daemon. */
@NullMarked
package io.merapi.images;

import org.jspecify.annotations.NullMarked;
