package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.HashMap;
import java.util.Map;

/**
 * Keeps one instance of each shape and of each set of inter-pod constraints. They compare by value, so sharing only
 * saves memory and time.
 */
final class ShapeInterner {
    private static final int MAX_SIZE = 10_000;

    private final ResourceIndex resources;
    private final Map<PodNodeRequirements, Shape> shapes = new HashMap<>();
    private final Map<PodConstraints, PodConstraints> constraints = new HashMap<>();

    private VgpuResolver vgpus = VgpuResolver.DEFAULT;

    ShapeInterner(ResourceIndex resources) {
        this.resources = resources;
    }

    Shape of(PodNodeRequirements requirements) {
        return bounded(shapes).computeIfAbsent(requirements, _ -> new Shape(requirements, resources));
    }

    VgpuResolver vgpus() {
        return vgpus;
    }

    /** The known shapes are dropped, since their vectors were made under the former names. */
    void setVgpus(VgpuResolver next) {
        vgpus = next;
        shapes.clear();
    }

    PodConstraints of(PodConstraints own) {
        return own.equals(PodConstraints.NONE)
                ? PodConstraints.NONE
                : bounded(constraints).computeIfAbsent(own, _ -> own);
    }

    private static <K, V> Map<K, V> bounded(Map<K, V> known) {
        if (known.size() >= MAX_SIZE) {
            known.clear();
        }
        return known;
    }
}
