package io.merapi.api;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * A user's RE2 regular expression whose cost was checked before it is compiled. re2j lacks the limits of Go's library,
 * and would run out of stack or heap.
 *
 * @param size about how many instructions it compiles to, which also bounds the cost of matching one character
 */
public record BoundedRegex(String text, int size) {
    /** RE2's limit on the product of nested repeats. */
    private static final int MAX_REPEATS = 1000;

    /** re2j recurses once for each instruction that consumes no input, so the size bounds its stack. */
    private static final int MAX_SIZE = 2500;

    private static final int MAX_DEPTH = 100;

    /** A class such as \pL is a table of hundreds of ranges. */
    private static final int UNICODE_CLASS_COST = 50;

    /** The optional copies in a repeat such as {2,5} nest, and each level takes several stack frames. */
    private static final int OPTIONAL_COPY_COST = 4;

    /**
     * Splits a pattern into groups, repeats, and the parts in which a bracket is literal. No part is scanned twice.
     */
    private static final Pattern TOKEN = Pattern.compile("(?s)\\\\Q.*?(?:\\\\E|$)|\\\\[pPx]\\{[^}]*\\}?|\\\\."
            + "|\\[\\^?\\]?(?:\\[:\\^?\\w+:\\]|\\\\.|[^\\]])*\\]?|\\{(?:\\d+,)?(\\d{1,4}),?\\}|\\(\\?[a-zA-Z-]*\\)|.");

    private static final Pattern IGNORES_CASE = Pattern.compile("\\(\\?[a-zA-Z]*i");
    private static final Pattern BEYOND_ASCII = Pattern.compile("[^\\x00-\\x7f]|\\\\x\\{");
    private static final Pattern UNICODE_CLASSES = Pattern.compile("\\\\[pP]");

    /** The cost of a group so far: the largest repeat count within it, and its size. */
    private record GroupCost(int repeats, long size) {
        static final GroupCost NOTHING = new GroupCost(1, 0);

        GroupCost then(GroupCost next) {
            return new GroupCost(Math.max(repeats, next.repeats), size + next.size);
        }
    }

    /** Throws an IllegalArgumentException that says why, if it would cost too much. */
    public static BoundedRegex measure(String text) {
        if (text.length() > MAX_SIZE) {
            throw tooLarge();
        }
        // re2j folds case one character at a time, and never ends on some that are newer than its tables.
        if (IGNORES_CASE.matcher(text).find() && BEYOND_ASCII.matcher(text).find()) {
            throw new IllegalArgumentException("it ignores case, and so may name only ASCII characters");
        }
        long size = unrolledSize(text) + (UNICODE_CLASSES.split(text, -1).length - 1L) * UNICODE_CLASS_COST;
        if (size > MAX_SIZE) {
            throw tooLarge();
        }
        return new BoundedRegex(text, (int) Math.max(size, text.length()));
    }

    private static long unrolledSize(String text) {
        Deque<GroupCost> enclosing = new ArrayDeque<>();
        GroupCost before = GroupCost.NOTHING;
        GroupCost last = GroupCost.NOTHING;
        for (var token = TOKEN.matcher(text); token.find(); ) {
            String part = token.group();
            if (part.equals("(")) {
                enclosing.push(before.then(last));
                before = GroupCost.NOTHING;
                last = GroupCost.NOTHING;
            } else if (part.equals(")") && !enclosing.isEmpty()) {
                last = before.then(last).then(new GroupCost(1, 2));
                before = enclosing.pop();
            } else if (token.group(1) != null) {
                int count = Math.max(1, Integer.parseInt(token.group(1)));
                last = new GroupCost(
                        last.repeats * count, (last.size + (part.contains(",") ? OPTIONAL_COPY_COST : 0)) * count);
            } else if (keepsRepeatTarget(part)) {
                last = last.then(new GroupCost(1, 1));
            } else {
                before = before.then(last);
                last = new GroupCost(1, part.startsWith("\\Q") ? part.length() : 1);
            }
            if (enclosing.size() > MAX_DEPTH) {
                throw new IllegalArgumentException("it has more than " + MAX_DEPTH + " groups within each other");
            }
            if (last.repeats > MAX_REPEATS) {
                throw new IllegalArgumentException("it repeats or nests more than " + MAX_REPEATS + " times");
            }
        }
        return enclosing.stream().reduce(before.then(last), GroupCost::then).size;
    }

    /** Whether a repeat that follows still applies to what came before this part. */
    private static boolean keepsRepeatTarget(String part) {
        return "*+?".contains(part) || part.startsWith("(?") || part.equals("\\Q\\E");
    }

    private static IllegalArgumentException tooLarge() {
        return new IllegalArgumentException(
                "with its repeats written out, it is longer than " + MAX_SIZE + " characters");
    }

    /** Throws an IllegalArgumentException that says why, if it is no RE2 pattern. */
    public Pattern compile() {
        try {
            return Pattern.compile(text);
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException(e.getDescription(), e);
        }
    }
}
