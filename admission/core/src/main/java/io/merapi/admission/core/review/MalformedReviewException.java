package io.merapi.admission.core.review;

/** The request body is not a valid AdmissionReview. */
public sealed class MalformedReviewException extends Exception {
    MalformedReviewException(String message) {
        super(message);
    }

    /**
     * The body exceeds the limits on JSON depth or tokens. A user's object can cause this, so it gets a denial and not
     * an HTTP error.
     */
    public static final class TooComplex extends MalformedReviewException {
        private final String uid;

        TooComplex(String message, String uid) {
            super(message);
            this.uid = uid;
        }

        public String uid() {
            return uid;
        }
    }
}
