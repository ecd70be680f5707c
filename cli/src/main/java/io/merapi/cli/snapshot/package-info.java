/** kubectl merapi snapshot, which saves a cluster to a file. */
@NullMarked
package io.merapi.cli.snapshot;

import org.jspecify.annotations.NullMarked;
