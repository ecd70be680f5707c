package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.Change.PriorityClassSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The values of the priority classes. */
public final class PriorityClassCache {
    private final Map<String, PriorityClassSet> byName = new HashMap<>();
    private @Nullable PriorityClassSet globalDefault;

    /** The value of a class. An empty or unknown name gives that of the global default, or 0 if there is none. */
    public int valueOf(String name) {
        PriorityClassSet named = byName.getOrDefault(name, globalDefault);
        return named == null ? 0 : named.value();
    }

    /** The API server gives a pod that names no class the name of the global default. */
    public String orDefault(String name) {
        return name.isEmpty() && globalDefault != null ? globalDefault.name() : name;
    }

    boolean exists(String name) {
        return byName.containsKey(name);
    }

    /** Sets a class, or with null removes it, and says whether that changed anything. */
    boolean update(String name, @Nullable PriorityClassSet priorityClass) {
        PriorityClassSet before = priorityClass == null ? byName.remove(name) : byName.put(name, priorityClass);
        globalDefault = byName.values().stream()
                .filter(PriorityClassSet::globalDefault)
                .min(Comparator.comparingInt(PriorityClassSet::value).thenComparing(PriorityClassSet::name))
                .orElse(null);
        return !Objects.equals(before, priorityClass);
    }
}
