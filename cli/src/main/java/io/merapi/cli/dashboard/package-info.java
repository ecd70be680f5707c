/** kubectl merapi dashboard: a live, read-only web page on loopback. */
@NullMarked
package io.merapi.cli.dashboard;

import org.jspecify.annotations.NullMarked;
