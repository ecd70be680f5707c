/** The AdmissionReview protocol: what is asked, and how faults, warnings and defaults are answered. */
@NullMarked
package io.merapi.admission.core.review;

import org.jspecify.annotations.NullMarked;
