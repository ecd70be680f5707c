/** Sends planned writes and Kubernetes events, and interprets the API server's replies. */
@NullMarked
package io.merapi.controller.wiring.write;

import org.jspecify.annotations.NullMarked;
