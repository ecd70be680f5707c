/** The exception that ends a command with a message for the user. */
@NullMarked
package io.merapi.cli.error;

import org.jspecify.annotations.NullMarked;
