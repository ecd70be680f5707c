/**
 * What the controllers need from the program that hosts them (a clock, timers and caches), and the helpers that all of
 * them share.
 */
@NullMarked
package io.merapi.controller.wiring.runtime;

import org.jspecify.annotations.NullMarked;
