package io.merapi.scheduler.resources;

import io.merapi.api.Keys;
import io.merapi.api.gpu.VendorLabels;
import io.merapi.api.resources.DeviceResources;
import io.merapi.api.resources.Quantities;
import io.merapi.api.vgpu.VgpuResources;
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

/**
 * Maps each resource name to its position in a {@link ResourceVector}.
 *
 * <p>It also has <i>derived</i> resources, which no node offers. They count the GPUs of all vendors in total, or those
 * of one kind, so that queues can have shares and limits in them.
 */
public final class ResourceIndex {
    public static final int CPU = 0;
    public static final int MEMORY = 1;
    public static final int PODS = 2;
    public static final int ANY_GPU = 3;

    /**
     * The amount of one whole GPU in a derived resource. It is divisible by 1,000 and by every number from 1 to 16, so
     * the usual fractions of a shared GPU are exact.
     */
    public static final long ONE_GPU = 72_072_000;

    private final List<String> names = new ArrayList<>();
    private final Map<String, Integer> positions = new HashMap<>();
    private final BitSet gpus = new BitSet();
    private final BitSet derived = new BitSet();
    private final BitSet devices = new BitSet();
    private Set<String> gpuDeviceClasses = Set.of();

    private VgpuResources vgpu = VgpuResources.DEFAULT;

    public ResourceIndex() {
        List.of(Quantities.CPU, Quantities.MEMORY, Quantities.PODS, Keys.ANY_GPU)
                .forEach(this::position);
    }

    public int position(String name) {
        return positions.computeIfAbsent(name, _ -> {
            gpus.set(names.size(), isAlwaysGpu(name));
            derived.set(names.size(), Quantities.countsGpus(name));
            devices.set(names.size(), DeviceResources.isDevice(name));
            names.add(name);
            return names.size() - 1;
        });
    }

    private boolean isAlwaysGpu(String name) {
        return VendorLabels.isGpu(name) || name.equals(vgpu.number());
    }

    /** {@link #retainGpus} must follow, for the former names. */
    public void setVgpuNames(VgpuResources next) {
        vgpu = next;
        Optional.ofNullable(positions.get(next.number())).ifPresent(gpus::set);
    }

    public boolean isVgpuNumber(int resource) {
        return name(resource).equals(vgpu.number());
    }

    public String name(int resource) {
        return names.get(resource);
    }

    /** Marks a resource that a node offers as GPUs, and returns its position. */
    int registerGpu(String name) {
        int resource = position(name);
        gpus.set(resource);
        return resource;
    }

    /**
     * Unmarks the resources that counted as GPUs only because a GpuKind named them, unless they are still among the
     * {@code named}.
     */
    public void retainGpus(Set<String> named) {
        for (int resource : gpus.stream().toArray()) {
            gpus.set(resource, isAlwaysGpu(name(resource)) || named.contains(name(resource)));
        }
    }

    /** Whether the resource is a vendor's GPU resource, such as {@code nvidia.com/gpu}. */
    public boolean isGpu(int resource) {
        return gpus.get(resource);
    }

    /** The pod count is left out of a dominant share, and GPUs count only in total. */
    public boolean countsForDominantShare(int resource) {
        return resource == ANY_GPU || isOrdinary(resource);
    }

    /** Whether the resource is neither the pod count nor any form of GPUs. */
    public boolean isOrdinary(int resource) {
        return resource != PODS && !gpus.get(resource) && !derived.get(resource) && !isGpuDevice(resource);
    }

    /** Whether the resource counts devices of Dynamic Resource Allocation, or one of their capacities. */
    public boolean isDevice(int resource) {
        return devices.get(resource);
    }

    /** Whether it is such a resource, of a DeviceClass that has GPUs. */
    public boolean isGpuDevice(int resource) {
        return devices.get(resource) && gpuDeviceClasses.contains(DeviceResources.classOf(name(resource)));
    }

    public void setGpuDeviceClasses(Set<String> classes) {
        gpuDeviceClasses = classes;
    }

    /** A vector with only {@link #ANY_GPU}. */
    public static ResourceVector gpus(long amount) {
        return ResourceVector.of(ANY_GPU + 1, resource -> resource == ANY_GPU ? amount : 0);
    }

    public boolean isDerived(int resource) {
        return derived.get(resource);
    }

    /** Also leaves out devices, which are no request of a pod either. */
    public ResourceVector withoutDerived(ResourceVector vector) {
        return ResourceVector.of(
                vector.size(), resource -> derived.get(resource) || devices.get(resource) ? 0 : vector.get(resource));
    }

    public boolean hasGpus(ResourceVector vector) {
        for (int resource = gpus.nextSetBit(0); resource >= 0; resource = gpus.nextSetBit(resource + 1)) {
            if (vector.get(resource) > 0) {
                return true;
            }
        }
        return false;
    }

    /**
     * Converts an amount from the units of {@link Quantities} to those of a vector, which differ for derived resources.
     */
    public static long scaled(String name, long amount) {
        return Quantities.countsGpus(name) ? ResourceVector.product(amount, ONE_GPU / 1000) : amount;
    }

    private long unscaled(int resource, long amount) {
        return derived.get(resource) ? Math.ceilDiv(amount, ONE_GPU / 1000) : amount;
    }

    /** The vGPU memory percentage is left out, because no node offers it. It only says how much memory is meant. */
    public ResourceVector toVector(Map<String, Long> named) {
        int size = named.keySet().stream()
                .sorted()
                .mapToInt(name -> position(name) + 1)
                .max()
                .orElse(0);
        return ResourceVector.of(
                size,
                resource -> name(resource).equals(vgpu.percentage())
                        ? 0
                        : scaled(name(resource), named.getOrDefault(name(resource), 0L)));
    }

    public NavigableMap<String, Long> toMap(ResourceVector vector) {
        var named = new TreeMap<String, Long>();
        vector.positiveResources()
                .forEach(resource -> named.put(name(resource), unscaled(resource, vector.get(resource))));
        return named;
    }

    /**
     * The resources with a positive amount, in the order that messages name them: GPUs first, the pod count last, and
     * no derived ones.
     */
    public Stream<Integer> inDisplayOrder(ResourceVector vector) {
        return vector.positiveResources()
                .filter(resource -> !derived.get(resource))
                .boxed()
                .sorted(Comparator.<Integer, Boolean>comparing(resource -> !isGpuOrDevice(resource))
                        .thenComparing(resource -> resource == PODS)
                        .thenComparing(this::name));
    }

    /** Like {@link #inDisplayOrder}, followed by merapi.io/gpu, which minResources may name. */
    public Stream<Integer> ofMinResources(ResourceVector vector) {
        return Stream.concat(inDisplayOrder(vector), Stream.of(ANY_GPU).filter(resource -> vector.get(resource) > 0));
    }

    /** The resource of which the vector takes the largest part of the total. A GPU resource wins over any other. */
    public int dominant(ResourceVector vector, ResourceVector total) {
        return vector.positiveResources()
                .filter(resource -> total.get(resource) > 0 && !isDerived(resource))
                .boxed()
                .max(Comparator.<Integer, Boolean>comparing(this::isGpuOrDevice)
                        .thenComparingDouble(resource -> (double) vector.get(resource) / total.get(resource)))
                .orElse(PODS);
    }

    private boolean isGpuOrDevice(int resource) {
        return gpus.get(resource) || devices.get(resource);
    }

    public Optional<Integer> firstInDisplayOrder(ResourceVector vector) {
        return inDisplayOrder(vector).findFirst();
    }

    /** For example "2 cpu, 4Gi memory". The pod count is named only if there is nothing else. */
    public String describe(ResourceVector vector) {
        String text = inDisplayOrder(vector)
                .filter(resource -> resource != PODS)
                .map(resource -> describe(resource, vector))
                .collect(Collectors.joining(", "));
        return text.isEmpty() ? describe(PODS, vector) : text;
    }

    public String describe(int resource, ResourceVector vector) {
        return describe(resource, vector.get(resource));
    }

    public String describe(int resource, long amount) {
        return Quantities.format(name(resource), unscaled(resource, amount)) + " " + name(resource);
    }
}
