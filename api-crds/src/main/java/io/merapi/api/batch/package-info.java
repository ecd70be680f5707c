/** The API group batch.volcano.sh. */
@NullMarked
package io.merapi.api.batch;

import org.jspecify.annotations.NullMarked;
