package io.merapi.scheduler.cache;

import io.merapi.api.ObjectRef;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The objects of one kind, by namespace and in the order of their names. */
public final class NamespacedCache<T> {
    private final Map<String, Map<String, T>> byNamespace = new HashMap<>();

    public Collection<T> in(String namespace) {
        return byNamespace.getOrDefault(namespace, Map.of()).values();
    }

    /** Sets an object, or with null removes it, and says whether that changed anything. */
    boolean update(ObjectRef ref, @Nullable T facts) {
        Map<String, T> named = byNamespace.computeIfAbsent(ref.namespace(), _ -> new TreeMap<>());
        boolean changed =
                !Objects.equals(facts, facts == null ? named.remove(ref.name()) : named.put(ref.name(), facts));
        byNamespace.remove(ref.namespace(), Map.of());
        return changed;
    }
}
