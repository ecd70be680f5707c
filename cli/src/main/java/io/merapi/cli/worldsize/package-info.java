/** Recognizes work that needs all its pods and GPUs, so that why never suggests fewer. */
@NullMarked
package io.merapi.cli.worldsize;

import org.jspecify.annotations.NullMarked;
