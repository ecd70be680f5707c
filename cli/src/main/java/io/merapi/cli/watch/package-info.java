/** Keeps the objects of a kind current by watching them, and notices a silent connection and changed rights. */
@NullMarked
package io.merapi.cli.watch;

import org.jspecify.annotations.NullMarked;
