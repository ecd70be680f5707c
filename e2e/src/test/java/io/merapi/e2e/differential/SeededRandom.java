package io.merapi.e2e.differential;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Reproducible random choices for generating a case. */
final class SeededRandom {
    private final SplittableRandom random;

    SeededRandom(long seed) {
        random = new SplittableRandom(seed);
    }

    boolean chance(int percent) {
        return random.nextInt(100) < percent;
    }

    /** Returns a number from {@code low} to {@code high}, both inclusive. */
    int between(int low, int high) {
        return random.nextInt(low, high + 1);
    }

    int pickInt(int... choices) {
        return choices[random.nextInt(choices.length)];
    }

    String pick(String... choices) {
        return pick(List.of(choices));
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Returns {@code count} distinct choices, or all of them if there are fewer. */
    <T> List<T> sample(int count, List<T> choices) {
        var shuffled = new ArrayList<>(choices);
        Collections.shuffle(shuffled, random);
        return shuffled.stream().limit(count).toList();
    }

    <T> List<T> repeat(int count, Supplier<T> generator) {
        return Stream.generate(generator).limit(count).toList();
    }

    /** Returns the text with this probability, and otherwise an empty string. */
    String textOrEmpty(int percent, String text) {
        return chance(percent) ? text : "";
    }
}
