/** Issuing, storing and rotating the webhooks' self-signed certificates. */
@NullMarked
package io.merapi.admission.core.tls;

import org.jspecify.annotations.NullMarked;
