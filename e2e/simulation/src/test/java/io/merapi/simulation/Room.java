package io.merapi.simulation;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.util.function.IntBinaryOperator;
import java.util.stream.Stream;

/**
 * Whole CPUs and GPUs, which is all that simulated pods ask for. The checkers share no arithmetic with the scheduler.
 *
 * @param gpus those of both vendors, and those whose vendor is still to be chosen
 */
record Room(int cpus, int nvidia, int amd, int gpus) {
    static final Room NONE = cpus(0);
    static final String NVIDIA = "nvidia.com/gpu";
    static final String AMD = "amd.com/gpu";
    static final String ANY_GPU = "merapi.io/gpu";

    /** Each vendor has one kind of GPU. */
    static final String NVIDIA_KIND = "rtx";

    static final String AMD_KIND = "radeon";

    /** Stands for every larger number. */
    private static final int UNLIMITED = 1_000_000;

    Room(int cpus, int nvidia, int amd) {
        this(cpus, nvidia, amd, nvidia + amd);
    }

    static Room cpus(int cpus) {
        return new Room(cpus, 0, 0);
    }

    /** Of requests, allocatable or a guarantee, where what is not named is 0. */
    static Room of(JsonNode quantities) {
        int nvidia = read(quantities, NVIDIA, 0);
        int amd = read(quantities, AMD, 0);
        return new Room(read(quantities, "cpu", 0), nvidia, amd, nvidia + amd + read(quantities, ANY_GPU, 0));
    }

    /** Of a capability, where what is not named is unlimited. */
    static Room limit(JsonNode quantities) {
        return new Room(
                read(quantities, "cpu", UNLIMITED),
                Math.min(
                        read(quantities, NVIDIA, UNLIMITED),
                        read(quantities, "gpu.merapi.io/" + NVIDIA_KIND, UNLIMITED)),
                Math.min(read(quantities, AMD, UNLIMITED), read(quantities, "gpu.merapi.io/" + AMD_KIND, UNLIMITED)),
                read(quantities, ANY_GPU, UNLIMITED));
    }

    /** Of a pod or a template. */
    static Room requestOf(JsonNode pod) {
        return of(pod.path("spec").path("containers").path(0).path("resources").path("requests"));
    }

    private static int read(JsonNode quantities, String resource, int unnamed) {
        return quantities.hasNonNull(resource)
                ? (int) Math.min(
                        UNLIMITED, Double.parseDouble(quantities.get(resource).asText()))
                : unnamed;
    }

    ObjectNode quantities() {
        ObjectNode quantities = Json.object().put("cpu", Integer.toString(cpus));
        if (nvidia > 0) {
            quantities.put(NVIDIA, Integer.toString(nvidia));
        }
        if (amd > 0) {
            quantities.put(AMD, Integer.toString(amd));
        }
        return leavesVendorOpen() ? quantities.put(ANY_GPU, Integer.toString(gpus)) : quantities;
    }

    boolean leavesVendorOpen() {
        return gpus > nvidia + amd;
    }

    Room plus(Room other) {
        return combine(other, Integer::sum);
    }

    Room minus(Room other) {
        return combine(other, (mine, theirs) -> mine - theirs);
    }

    /** As {@link #minus}, but never below 0. */
    Room beyond(Room other) {
        return combine(other, (mine, theirs) -> Math.max(0, mine - theirs));
    }

    Room times(int count) {
        return combine(this, (mine, _) -> mine * count);
    }

    Room dividedBy(int count) {
        return combine(this, (mine, _) -> mine / count);
    }

    private Room combine(Room other, IntBinaryOperator how) {
        return new Room(
                how.applyAsInt(cpus, other.cpus),
                how.applyAsInt(nvidia, other.nvidia),
                how.applyAsInt(amd, other.amd),
                how.applyAsInt(gpus, other.gpus));
    }

    boolean fitsIn(Room room) {
        return (cpus == 0 || cpus <= room.cpus)
                && (nvidia == 0 || nvidia <= room.nvidia)
                && (amd == 0 || amd <= room.amd)
                && (gpus == 0 || gpus <= room.gpus);
    }

    static Room sum(Stream<Stored> pods) {
        return pods.map(Stored::request).reduce(NONE, Room::plus);
    }
}
