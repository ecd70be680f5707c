/** kubectl merapi cancel, retry and run. Each makes one write for an object, and the controller does the rest. */
@NullMarked
package io.merapi.cli.actions;

import org.jspecify.annotations.NullMarked;
