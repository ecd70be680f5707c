package io.merapi.controller.wiring;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.gpu.GpuKindResolver;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.ResolvedGpuKind;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's kinds of GPU. The watches of nodes and of GpuKinds write it from their own threads. Each update takes
 * null for a deleted object, and says whether any kind has changed.
 */
final class GpuKindCache {
    private final GpuKindResolver resolver = new GpuKindResolver();
    private final Map<String, GpuKindSpec> declared = new HashMap<>();
    private final Map<String, ResolvedGpuKind> resolved = new ConcurrentHashMap<>();

    /** A live view, by name. */
    Map<String, ResolvedGpuKind> resolved() {
        return resolved;
    }

    synchronized boolean updateKind(String name, @Nullable GpuKindSpec spec) {
        declared.compute(name, (_, _) -> spec);
        resolver.setDeclared(declared);
        return publish();
    }

    synchronized boolean updateNode(String name, @Nullable Node node) {
        if (node == null) {
            resolver.removeNode(name);
        } else {
            resolver.setNode(node);
        }
        return publish();
    }

    private boolean publish() {
        Map<String, ResolvedGpuKind> kinds = resolver.kinds();
        if (kinds.equals(resolved)) {
            return false;
        }
        resolved.putAll(kinds);
        resolved.keySet().retainAll(kinds.keySet());
        return true;
    }
}
