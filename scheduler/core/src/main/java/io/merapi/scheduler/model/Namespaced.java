package io.merapi.scheduler.model;

import io.merapi.api.ObjectRef;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The objects of one kind, by namespace and in the order of their names. */
public final class Namespaced<T> {
    private final Map<String, Map<String, T>> byNamespace = new HashMap<>();
    private final Set<String> changed = new LinkedHashSet<>();
    private long version;

    public Collection<T> in(String namespace) {
        return byNamespace.getOrDefault(namespace, Map.of()).values();
    }

    /** Rises with each change. */
    public long version() {
        return version;
    }

    /** The namespaces in which an object has changed since the last call. */
    public List<String> takeChanged() {
        List<String> taken = List.copyOf(changed);
        changed.clear();
        return taken;
    }

    /** Sets an object, or with null removes it. */
    void update(ObjectRef ref, @Nullable T facts) {
        Map<String, T> named = byNamespace.computeIfAbsent(ref.namespace(), _ -> new TreeMap<>());
        if (!Objects.equals(facts, facts == null ? named.remove(ref.name()) : named.put(ref.name(), facts))) {
            version++;
            changed.add(ref.namespace());
        }
        byNamespace.remove(ref.namespace(), Map.of());
    }
}
