package io.merapi.api;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Validates Kubernetes names, and suggests corrections for misspelt ones. */
public final class Names {
    private static final String PART = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";

    public static final String LABEL = "^" + PART + "$";
    public static final String SUBDOMAIN = "^" + PART + "(\\." + PART + ")*$";

    public static final int MAX_LENGTH = 253;
    private static final int MAX_EDITS = 3;

    private Names() {}

    public static boolean isLabel(String name) {
        return name.length() <= 63 && name.matches(LABEL);
    }

    public static boolean isSubdomain(String name) {
        return name.length() <= MAX_LENGTH && name.matches(SUBDOMAIN);
    }

    /** The candidate that {@code name} is probably a misspelling of. Ties go to the first in the alphabet. */
    public static Optional<String> nearest(String name, Collection<String> candidates) {
        if (name.length() > MAX_LENGTH) {
            return Optional.empty();
        }
        var distance = new LevenshteinDistance(Math.clamp(name.length() / 2, 1, MAX_EDITS));
        String typed = name.toLowerCase(Locale.ROOT);
        ToIntFunction<String> edits = candidate -> distance.apply(typed, candidate.toLowerCase(Locale.ROOT));
        return candidates.stream()
                .filter(candidate -> Math.abs(candidate.length() - name.length()) <= MAX_EDITS)
                .filter(candidate -> edits.applyAsInt(candidate) >= 0)
                .min(Comparator.comparingInt(edits).thenComparing(Comparator.naturalOrder()));
    }

    /** A clause to end a message with, or nothing when no candidate is near. */
    public static String didYouMean(String name, Collection<String> candidates) {
        return nearest(name, candidates)
                .map(near -> "; did you mean \"" + near + "\"?")
                .orElse("");
    }

    /** The index with which the name of a job's pod ends, or -1. */
    public static int podIndex(String name) {
        return parseCanonicalInt(name.substring(name.lastIndexOf('-') + 1));
    }

    /** Parses an int in canonical form, so not "+1" or "01". Returns -1 for any other text. */
    public static int parseCanonicalInt(String digits) {
        try {
            int number = Integer.parseInt(digits);
            return Integer.toString(number).equals(digits) ? number : -1;
        } catch (NumberFormatException e) {
            return -1;
        }
    }
}
