package io.merapi.simulation.objects;

import static io.merapi.simulation.objects.GpuModel.ARC;
import static io.merapi.simulation.objects.GpuModel.RADEON;
import static io.merapi.simulation.objects.GpuModel.RTX;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.util.Optional;
import java.util.function.IntBinaryOperator;
import java.util.stream.Stream;

/**
 * An amount of whole CPUs, and of GPUs or parts of them, which is all that simulated pods request. With it, the
 * checkers share no arithmetic with the scheduler.
 *
 * @param replicas the units of the shared model's resource
 * @param milliShared the thousandths of a card of the shared model, by memory
 * @param milliGpus the thousandths of a GPU of all models, and of those whose model has yet to be chosen
 */
public record CpusAndGpus(int cpus, int nvidia, int amd, int replicas, int milliShared, int milliGpus) {
    public static final CpusAndGpus NONE = cpus(0);
    public static final String ANY_GPU = "merapi.io/gpu";
    public static final int ONE_GPU = 1000;

    /** Stands for every larger number. */
    private static final int UNLIMITED = 1_000_000;

    public static CpusAndGpus cpus(int cpus) {
        return new CpusAndGpus(cpus, 0, 0, 0, 0, 0);
    }

    /** One GPU of any model. */
    public static CpusAndGpus anyGpu() {
        return new CpusAndGpus(0, 0, 0, 0, 0, ONE_GPU);
    }

    /** That many units of the model's resource. Each unit of a shared card has an equal part of it. */
    public static CpusAndGpus units(GpuModel model, int units) {
        int milli = units * ONE_GPU / model.sharedBy;
        return switch (model) {
            case RTX -> new CpusAndGpus(0, units, 0, 0, 0, milli);
            case RADEON -> new CpusAndGpus(0, 0, units, 0, 0, milli);
            case ARC -> new CpusAndGpus(0, 0, 0, units, milli, milli);
        };
    }

    /** Reads requests, allocatable or a guarantee, where a resource that is not named is 0. */
    public static CpusAndGpus of(JsonNode quantities) {
        var sum = new CpusAndGpus(read(quantities, "cpu", 0), 0, 0, 0, 0, readMilli(quantities, ANY_GPU, 0));
        for (GpuModel model : GpuModel.values()) {
            sum = sum.plus(units(model, read(quantities, model.resource, 0)));
        }
        return sum;
    }

    /** Reads a capability, where a resource that is not named is unlimited. */
    static CpusAndGpus limit(JsonNode quantities) {
        return new CpusAndGpus(
                read(quantities, "cpu", UNLIMITED),
                Math.min(read(quantities, RTX.resource, UNLIMITED), read(quantities, RTX.queueResource(), UNLIMITED)),
                Math.min(
                        read(quantities, RADEON.resource, UNLIMITED),
                        read(quantities, RADEON.queueResource(), UNLIMITED)),
                read(quantities, ARC.resource, UNLIMITED),
                readMilli(quantities, ARC.queueResource(), UNLIMITED),
                readMilli(quantities, ANY_GPU, UNLIMITED));
    }

    /** The request of a pod or a pod template. */
    public static CpusAndGpus requestOf(JsonNode pod) {
        CpusAndGpus request =
                of(pod.path("spec").path("containers").path(0).path("resources").path("requests"));
        return request.replicas == 0 ? request : request.on(ARC, pod);
    }

    /** This request of the pod, with its GPU being of that model. */
    public CpusAndGpus on(GpuModel model, JsonNode pod) {
        if (model != ARC) {
            return cpus(cpus).plus(units(model, 1));
        }
        int milli = ARC.budget(AnyGpuRequest.gibibytes(pod)) * ONE_GPU / ARC.gibibytes;
        return new CpusAndGpus(cpus, 0, 0, 1, milli, milli);
    }

    private static int read(JsonNode quantities, String resource, int unnamed) {
        return quantities.hasNonNull(resource) ? (int) Math.min(UNLIMITED, number(quantities.get(resource))) : unnamed;
    }

    /** Reads an amount in thousandths, such as 1500 for "1500m" or "1.5". */
    public static int readMilli(JsonNode quantities, String resource, int unnamed) {
        return quantities.hasNonNull(resource)
                ? (int) Math.min(UNLIMITED, Math.round(number(quantities.get(resource)) * 1000))
                : unnamed;
    }

    private static double number(JsonNode quantity) {
        return Double.parseDouble(quantity.asText().replace("m", "e-3"));
    }

    public ObjectNode quantities() {
        ObjectNode quantities = Json.object().put("cpu", Integer.toString(cpus));
        for (GpuModel model : GpuModel.values()) {
            if (unitsOf(model) > 0) {
                quantities.put(model.resource, Integer.toString(unitsOf(model)));
            }
        }
        return leavesVendorOpen() ? quantities.put(ANY_GPU, Integer.toString(milliGpus / ONE_GPU)) : quantities;
    }

    public int unitsOf(GpuModel model) {
        return switch (model) {
            case RTX -> nvidia;
            case RADEON -> amd;
            case ARC -> replicas;
        };
    }

    /** The model of a pod's GPU, if it has one. */
    public Optional<GpuModel> model() {
        return Stream.of(GpuModel.values()).filter(model -> unitsOf(model) > 0).findFirst();
    }

    public boolean leavesVendorOpen() {
        return milliGpus > 0 && model().isEmpty();
    }

    /** What a kubelet or another scheduler counts, since they know nothing of the memory that pods book on a card. */
    public CpusAndGpus withoutBookings() {
        return new CpusAndGpus(cpus, nvidia, amd, replicas, 0, 0);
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
                how.applyAsInt(replicas, other.replicas),
                how.applyAsInt(milliShared, other.milliShared),
                how.applyAsInt(milliGpus, other.milliGpus));
    }

    public boolean fitsIn(CpusAndGpus capacity) {
        return (cpus == 0 || cpus <= capacity.cpus)
                && (nvidia == 0 || nvidia <= capacity.nvidia)
                && (amd == 0 || amd <= capacity.amd)
                && (replicas == 0 || replicas <= capacity.replicas)
                && (milliShared == 0 || milliShared <= capacity.milliShared)
                && (milliGpus == 0 || milliGpus <= capacity.milliGpus);
    }

    public static CpusAndGpus sum(Stream<ObjectView> pods) {
        return pods.map(ObjectView::request).reduce(NONE, CpusAndGpus::plus);
    }
}
