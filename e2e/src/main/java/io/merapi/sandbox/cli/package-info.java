/** The main class behind ./dev. */
@NullMarked
package io.merapi.sandbox.cli;

import org.jspecify.annotations.NullMarked;
