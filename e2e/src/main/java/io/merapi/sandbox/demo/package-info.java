/** {@code ./dev demo}: a scripted tour that checks each of its statements on a sandbox. */
@NullMarked
package io.merapi.sandbox.demo;

import org.jspecify.annotations.NullMarked;
