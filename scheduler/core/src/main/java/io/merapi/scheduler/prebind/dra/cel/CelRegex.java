package io.merapi.scheduler.prebind.dra.cel;

import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.BOOL;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.CallStyle.GLOBAL;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.CallStyle.MEMBER;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.INT;
import static io.merapi.scheduler.prebind.dra.cel.CelFunctions.STRING;

import com.google.re2j.Matcher;
import dev.cel.common.types.CelType;
import dev.cel.common.types.ListType;
import dev.cel.common.types.SimpleType;
import io.merapi.api.BoundedRegex;
import io.merapi.api.WireValues;
import java.util.ArrayList;
import java.util.List;

/**
 * Regular expressions in CEL: Kubernetes' {@code find} and {@code findAll}, and a {@code matches} whose cost is charged
 * before it runs.
 */
final class CelRegex {
    /** One unit of cost pays for running one regex instruction on this many characters. */
    private static final int CHARACTERS_PER_UNIT = 16;

    private CelRegex() {}

    static void define(CelFunctions functions) {
        CelType strings = ListType.create(SimpleType.STRING);
        functions.add(MEMBER, "matches", STRING, STRING, BOOL, CelRegex::matches);
        functions.add(GLOBAL, "matches", STRING, STRING, BOOL, CelRegex::matches);
        functions.add(
                MEMBER, "find", STRING, STRING, STRING, (text, regex) -> String.join("", findAll(text, regex, 1)));
        functions.add(
                MEMBER,
                "findAll",
                List.of(STRING, STRING),
                strings,
                given -> findAll((String) given[0], (String) given[1], -1));
        functions.add(
                MEMBER,
                "findAll",
                List.of(STRING, STRING, INT),
                strings,
                given -> findAll((String) given[0], (String) given[1], (Long) given[2]));
    }

    private static boolean matches(String text, String regex) {
        return !findAll(text, regex, 1).isEmpty();
    }

    /** A negative limit means no limit. */
    private static List<String> findAll(String text, String regex, long limit) {
        BoundedRegex pattern = measure(regex);
        // Any one search may read the text to its end.
        long search = pattern.size() * (1L + text.length() / CHARACTERS_PER_UNIT);
        CelCostLimiter.current().charge(search);
        var found = new ArrayList<String>();
        Matcher matcher = pattern.compile().matcher(text);
        int lastEnd = -1;
        while (found.size() != limit && matcher.find()) {
            CelCostLimiter.current().charge(search);
            // In Go, an empty match that touches the one before does not count.
            if (matcher.end() != lastEnd) {
                found.add(matcher.group());
            }
            lastEnd = matcher.end();
        }
        return found;
    }

    private static BoundedRegex measure(String regex) {
        try {
            return BoundedRegex.measure(regex);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("regular expression " + WireValues.quote(regex)
                    + " is too long or repeats too much: " + e.getMessage());
        }
    }
}
