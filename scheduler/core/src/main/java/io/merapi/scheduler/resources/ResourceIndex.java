package io.merapi.scheduler.resources;

import io.merapi.api.Keys;
import io.merapi.api.Quantities;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Gives each resource name its position in {@link Amounts}, and adds the resources that are derived from others. */
public final class ResourceIndex {
    public static final int CPU = 0;
    public static final int MEMORY = 1;
    public static final int PODS = 2;
    public static final int ANY_GPU = 3;

    private static final Set<String> OTHER_GPU_NAMES =
            Set.of("nvidia.com/gpu.shared", "gpu.intel.com/i915", "gpu.intel.com/xe");

    private final List<String> names = new ArrayList<>();
    private final Map<String, Integer> positions = new HashMap<>();
    private final BitSet gpus = new BitSet();

    public ResourceIndex() {
        List.of(Quantities.CPU, Quantities.MEMORY, Quantities.PODS, Keys.ANY_GPU)
                .forEach(this::position);
    }

    public int position(String name) {
        return positions.computeIfAbsent(name, _ -> {
            gpus.set(
                    names.size(),
                    !name.equals(Keys.ANY_GPU) && (name.endsWith("/gpu") || OTHER_GPU_NAMES.contains(name)));
            names.add(name);
            return names.size() - 1;
        });
    }

    public String name(int resource) {
        return names.get(resource);
    }

    public boolean isGpu(int resource) {
        return gpus.get(resource);
    }

    /** Pod slots and derived resources can be limited, but nobody has a share of them. */
    public static boolean isShared(int resource) {
        return resource != PODS && resource != ANY_GPU;
    }

    /** What a node offers or a pod takes, with the derived resources filled in. */
    public Amounts amounts(Map<String, Long> named) {
        Amounts plain = exactly(named);
        long anyGpu = gpus.stream().mapToLong(plain::get).reduce(0, Amounts::sum);
        return Amounts.of(
                Math.max(plain.size(), ANY_GPU + 1), resource -> resource == ANY_GPU ? anyGpu : plain.get(resource));
    }

    /** Just the amounts that are named. */
    public Amounts exactly(Map<String, Long> named) {
        int size = named.keySet().stream()
                .sorted()
                .mapToInt(name -> position(name) + 1)
                .max()
                .orElse(0);
        return Amounts.of(size, resource -> named.getOrDefault(name(resource), 0L));
    }

    public NavigableMap<String, Long> named(Amounts amounts) {
        var named = new TreeMap<String, Long>();
        amounts.present().forEach(resource -> named.put(name(resource), amounts.get(resource)));
        return named;
    }

    /** The resources of which there is some, in the order in which to name them: devices first, pod slots last. */
    public Stream<Integer> inOrder(Amounts amounts) {
        return amounts.present()
                .filter(resource -> resource != ANY_GPU)
                .boxed()
                .sorted(Comparator.<Integer, Boolean>comparing(resource -> !isGpu(resource))
                        .thenComparing(resource -> resource == PODS)
                        .thenComparing(this::name));
    }

    public Optional<Integer> first(Amounts amounts) {
        return inOrder(amounts).findFirst();
    }

    /** Such as "2 cpu, 4Gi memory". Pod slots are named only if there is nothing else. */
    public String describe(Amounts amounts) {
        String text = inOrder(amounts)
                .filter(ResourceIndex::isShared)
                .map(resource -> describe(resource, amounts))
                .collect(Collectors.joining(", "));
        return text.isEmpty() ? describe(PODS, amounts) : text;
    }

    public String describe(int resource, Amounts amounts) {
        return describe(resource, amounts.get(resource));
    }

    public String describe(int resource, long amount) {
        return Quantities.format(name(resource), amount) + " " + name(resource);
    }
}
