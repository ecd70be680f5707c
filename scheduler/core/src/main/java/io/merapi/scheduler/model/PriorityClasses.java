package io.merapi.scheduler.model;

import io.merapi.scheduler.facts.Change.PriorityClassSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The values of the priority classes. */
public final class PriorityClasses {
    private final Map<String, PriorityClassSet> byName = new HashMap<>();
    private int fallback;

    /** A class that is not named, or does not exist, means the global default, else 0. */
    public int valueOf(String name) {
        PriorityClassSet named = byName.get(name);
        return named == null ? fallback : named.value();
    }

    boolean exists(String name) {
        return byName.containsKey(name);
    }

    /** Sets a class, or with null removes it, and says whether that changed anything. */
    boolean update(String name, @Nullable PriorityClassSet priorityClass) {
        PriorityClassSet before = priorityClass == null ? byName.remove(name) : byName.put(name, priorityClass);
        fallback = byName.values().stream()
                .filter(PriorityClassSet::globalDefault)
                .mapToInt(PriorityClassSet::value)
                .min()
                .orElse(0);
        return !Objects.equals(before, priorityClass);
    }
}
