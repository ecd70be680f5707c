package io.merapi.admission.core.review;

/** A request body that is not an AdmissionReview which could be judged. */
public sealed class MalformedReviewException extends Exception {
    MalformedReviewException(String message) {
        super(message);
    }

    /** One that costs too much to read. A user's object can be the cause, so it is answered like any other. */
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
