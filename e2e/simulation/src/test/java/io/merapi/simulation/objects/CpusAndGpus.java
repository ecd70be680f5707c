package io.merapi.simulation.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.util.function.IntBinaryOperator;
import java.util.stream.Stream;

/**
 * An amount of whole CPUs and GPUs, which is all that simulated pods request. With it, the checkers share no arithmetic
 * with the scheduler.
 *
 * @param gpus the GPUs of both vendors, and those whose vendor has yet to be chosen
 */
public record CpusAndGpus(int cpus, int nvidia, int amd, int gpus) {
    public static final CpusAndGpus NONE = cpus(0);
    public static final String NVIDIA = "nvidia.com/gpu";
    public static final String AMD = "amd.com/gpu";
    public static final String ANY_GPU = "merapi.io/gpu";

    /** Each vendor has one kind of GPU. */
    public static final String NVIDIA_KIND = "rtx";

    public static final String AMD_KIND = "radeon";

    /** Stands for every larger number. */
    private static final int UNLIMITED = 1_000_000;

    public CpusAndGpus(int cpus, int nvidia, int amd) {
        this(cpus, nvidia, amd, nvidia + amd);
    }

    public static CpusAndGpus cpus(int cpus) {
        return new CpusAndGpus(cpus, 0, 0);
    }

    /** Reads requests, allocatable or a guarantee, where a resource that is not named is 0. */
    public static CpusAndGpus of(JsonNode quantities) {
        int nvidia = read(quantities, NVIDIA, 0);
        int amd = read(quantities, AMD, 0);
        return new CpusAndGpus(read(quantities, "cpu", 0), nvidia, amd, nvidia + amd + read(quantities, ANY_GPU, 0));
    }

    /** Reads a capability, where a resource that is not named is unlimited. */
    static CpusAndGpus limit(JsonNode quantities) {
        return new CpusAndGpus(
                read(quantities, "cpu", UNLIMITED),
                Math.min(
                        read(quantities, NVIDIA, UNLIMITED),
                        read(quantities, "gpu.merapi.io/" + NVIDIA_KIND, UNLIMITED)),
                Math.min(read(quantities, AMD, UNLIMITED), read(quantities, "gpu.merapi.io/" + AMD_KIND, UNLIMITED)),
                read(quantities, ANY_GPU, UNLIMITED));
    }

    /** The request of a pod or a pod template. */
    public static CpusAndGpus requestOf(JsonNode pod) {
        return of(pod.path("spec").path("containers").path(0).path("resources").path("requests"));
    }

    private static int read(JsonNode quantities, String resource, int unnamed) {
        return quantities.hasNonNull(resource)
                ? (int) Math.min(
                        UNLIMITED, Double.parseDouble(quantities.get(resource).asText()))
                : unnamed;
    }

    public ObjectNode quantities() {
        ObjectNode quantities = Json.object().put("cpu", Integer.toString(cpus));
        if (nvidia > 0) {
            quantities.put(NVIDIA, Integer.toString(nvidia));
        }
        if (amd > 0) {
            quantities.put(AMD, Integer.toString(amd));
        }
        return leavesVendorOpen() ? quantities.put(ANY_GPU, Integer.toString(gpus)) : quantities;
    }

    public boolean leavesVendorOpen() {
        return gpus > nvidia + amd;
    }

    public CpusAndGpus plus(CpusAndGpus other) {
        return combine(other, Integer::sum);
    }

    public CpusAndGpus minus(CpusAndGpus other) {
        return combine(other, (mine, theirs) -> mine - theirs);
    }

    /** As {@link #minus}, but never below 0. */
    public CpusAndGpus minusOrZero(CpusAndGpus other) {
        return combine(other, (mine, theirs) -> Math.max(0, mine - theirs));
    }

    public CpusAndGpus times(int count) {
        return combine(this, (mine, _) -> mine * count);
    }

    public CpusAndGpus dividedBy(int count) {
        return combine(this, (mine, _) -> mine / count);
    }

    private CpusAndGpus combine(CpusAndGpus other, IntBinaryOperator how) {
        return new CpusAndGpus(
                how.applyAsInt(cpus, other.cpus),
                how.applyAsInt(nvidia, other.nvidia),
                how.applyAsInt(amd, other.amd),
                how.applyAsInt(gpus, other.gpus));
    }

    public boolean fitsIn(CpusAndGpus capacity) {
        return (cpus == 0 || cpus <= capacity.cpus)
                && (nvidia == 0 || nvidia <= capacity.nvidia)
                && (amd == 0 || amd <= capacity.amd)
                && (gpus == 0 || gpus <= capacity.gpus);
    }

    public static CpusAndGpus sum(Stream<ObjectView> pods) {
        return pods.map(ObjectView::request).reduce(NONE, CpusAndGpus::plus);
    }
}
