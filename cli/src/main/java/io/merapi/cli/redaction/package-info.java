/** Removes from objects whatever may be secret and does not affect scheduling, so that a snapshot can be shared. */
@NullMarked
package io.merapi.cli.redaction;

import org.jspecify.annotations.NullMarked;
