/**
 * A cluster's objects as immutable values: a {@link ClusterSnapshot}, and the summaries of the jobs in it. It does no
 * I/O.
 */
@NullMarked
package io.merapi.cli.objects;

import org.jspecify.annotations.NullMarked;
