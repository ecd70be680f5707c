/** The serving certificate: loaded from files or self-signed, and replaced without a restart. */
@NullMarked
package io.merapi.admission.service.certificates;

import org.jspecify.annotations.NullMarked;
