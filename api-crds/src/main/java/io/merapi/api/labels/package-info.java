/** Label selectors and their requirements. */
@NullMarked
package io.merapi.api.labels;

import org.jspecify.annotations.NullMarked;
