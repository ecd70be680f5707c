package io.merapi.admission.core.review;

/** A request body that is not an AdmissionReview which could be answered. */
public final class MalformedReview extends Exception {
    MalformedReview(String message) {
        super(message);
    }
}
