/** The commands to which ./dev hands over. */
@NullMarked
package io.merapi.sandbox.cli;

import org.jspecify.annotations.NullMarked;
