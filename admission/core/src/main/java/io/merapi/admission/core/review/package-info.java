/** The AdmissionReview protocol: the request, the response, field paths, errors, warnings and JSON patches. */
@NullMarked
package io.merapi.admission.core.review;

import org.jspecify.annotations.NullMarked;
