/** A cluster's objects as values: a {@link Snapshot} of {@link Item}s, and the {@link Work} that they make up. */
@NullMarked
package io.merapi.cli.objects;

import org.jspecify.annotations.NullMarked;
