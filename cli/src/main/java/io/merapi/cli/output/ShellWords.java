package io.merapi.cli.output;

import java.util.List;
import java.util.stream.Collectors;

/** Quotes the words of a suggested command, so that a POSIX shell passes each on as it is. */
public final class ShellWords {
    private ShellWords() {}

    public static String quote(String word) {
        return word.matches("[\\w./=:@+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    public static String join(List<String> words) {
        return words.stream().map(ShellWords::quote).collect(Collectors.joining(" "));
    }
}
