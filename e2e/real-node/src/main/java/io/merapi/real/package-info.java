/** The suite of {@code ./dev test --real}. It is a program, so that it can run inside the node's network namespace. */
@NullMarked
package io.merapi.real;

import org.jspecify.annotations.NullMarked;
