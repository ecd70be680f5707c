/** The flags and arguments that several commands share: the choice of cluster, durations and files. */
@NullMarked
package io.merapi.cli.options;

import org.jspecify.annotations.NullMarked;
