/**
 * What the sandbox needs from the machine that it runs on: finding and running programs, copying files, and waiting.
 */
@NullMarked
package io.merapi.sandbox.host;

import org.jspecify.annotations.NullMarked;
