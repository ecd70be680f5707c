package io.merapi.cli.simulate;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** When each of many things is due. */
final class Timetable {
    private record Entry(Instant time, String key) {}

    private final Map<String, Entry> byKey = new HashMap<>();
    private final TreeSet<Entry> inOrder =
            new TreeSet<>(Comparator.comparing(Entry::time).thenComparing(Entry::key));

    /** Null cancels it. */
    void set(String key, @Nullable Instant time) {
        Optional.ofNullable(byKey.remove(key)).ifPresent(inOrder::remove);
        if (time != null) {
            inOrder.add(byKey.computeIfAbsent(key, _ -> new Entry(time, key)));
        }
    }

    Optional<Instant> next() {
        return inOrder.isEmpty()
                ? Optional.empty()
                : Optional.of(inOrder.first().time());
    }

    List<String> takeDue(Instant now) {
        List<String> due = inOrder.stream()
                .takeWhile(entry -> !entry.time().isAfter(now))
                .map(Entry::key)
                .toList();
        due.forEach(key -> set(key, null));
        return due;
    }
}
