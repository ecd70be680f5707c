package io.merapi.api.history;

/** The reason and message that a vcjob or a PodGroup reports while its evicted pods are in their grace period. */
public record VictimStatus(String reason, String message) {
    public static final String BEING_PREEMPTED = "BeingPreempted";
    public static final String BEING_EVICTED = "BeingEvicted";

    public static VictimStatus of(Cause cause) {
        boolean forAnotherJob =
                cause.kind() == CauseKind.PREEMPTED || !cause.preemptor().isEmpty();
        return new VictimStatus(forAnotherJob ? BEING_PREEMPTED : BEING_EVICTED, "it is being " + predicate(cause));
    }

    /** What is done to the pods, as words that follow "is being". */
    public static String predicate(Cause cause) {
        String message = cause.message();
        if (message.startsWith("preempted ") || message.startsWith("reclaimed ") || message.startsWith("evicted ")) {
            return message;
        }
        return (cause.kind() == CauseKind.PREEMPTED ? "preempted" : "evicted")
                + (message.isEmpty() ? "" : ": " + message);
    }

    public static boolean isReason(String reason) {
        return reason.equals(BEING_PREEMPTED) || reason.equals(BEING_EVICTED);
    }
}
