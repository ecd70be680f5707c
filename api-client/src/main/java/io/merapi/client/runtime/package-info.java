/**
 * What each service needs as a process: logging about objects, halting on a fatal error, and reflection in a native
 * image.
 */
@NullMarked
package io.merapi.client.runtime;

import org.jspecify.annotations.NullMarked;
