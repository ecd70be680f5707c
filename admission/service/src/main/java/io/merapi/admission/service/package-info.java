/** Startup of the admission service: its beans, its readiness check and its native image. */
@NullMarked
package io.merapi.admission.service;

import org.jspecify.annotations.NullMarked;
