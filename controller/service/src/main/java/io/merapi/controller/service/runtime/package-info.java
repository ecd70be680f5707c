/** The real threads, watches, metrics and key generation that the service gives to the wiring. */
@NullMarked
package io.merapi.controller.service.runtime;

import org.jspecify.annotations.NullMarked;
