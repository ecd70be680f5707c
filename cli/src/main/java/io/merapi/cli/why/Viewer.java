package io.merapi.cli.why;

import io.merapi.cli.objects.Access;
import java.util.function.Predicate;

/** What the user who asks may do, and how much of the cluster that user sees. */
public record Viewer(Predicate<Access> may, Pods pods) {
    /** Whoever has a snapshot sees all, and is told of every change. */
    public static final Viewer UNRESTRICTED = new Viewer(_ -> true, Pods.LISTED);

    /** What is known of the cluster's pods. */
    public enum Pods {
        LISTED,
        ESTIMATED,
        /** The estimate misses some pods. It gives the order of the jobs that wait, but not what would fit. */
        PARTLY_ESTIMATED
    }
}
