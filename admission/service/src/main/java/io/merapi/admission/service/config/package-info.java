/** The service's configuration properties. */
@NullMarked
package io.merapi.admission.service.config;

import org.jspecify.annotations.NullMarked;
