package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.simulation.objects.AnyGpuRequest;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.GpuModel;
import io.merapi.simulation.placement.GpuRules;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.util.List;

/** Draws what jobs and pods ask of GPUs, within the models that the seed's nodes have. */
record GpuWorkloads(SimulationRandom random) {
    /** Even amounts are whole thousandths of a shared card, so the checkers need not know how the scheduler rounds. */
    private static final List<Integer> GIBIBYTES = List.of(0, 2, 2, 4, 6, 8, 10, 12, 16);

    /** One unit of a vendor's resource, or no GPU. */
    CpusAndGpus byVendorName() {
        if (!random.has(ScenarioFeature.GPU_KINDS)) {
            return CpusAndGpus.units(GpuModel.RTX, random.chance(0.2) ? 1 : 0);
        }
        GpuModel model = random.has(ScenarioFeature.SHARED_CARDS) && random.chance(0.6)
                ? GpuModel.ARC
                : random.chance(0.4) ? GpuModel.RADEON : GpuModel.RTX;
        return CpusAndGpus.units(model, random.chance(0.5) ? 1 : 0);
    }

    boolean asksForAnyGpu() {
        return random.has(ScenarioFeature.GPU_KINDS)
                && random.chance(random.has(ScenarioFeature.SHARED_CARDS) ? 0.7 : 0.4);
    }

    /** Few CPUs, so that a shared card fills before its node does. */
    CpusAndGpus anyGpu() {
        int cpus = random.has(ScenarioFeature.SHARED_CARDS) ? 1 : random.between(1, 2);
        return CpusAndGpus.cpus(cpus).plus(CpusAndGpus.anyGpu());
    }

    ObjectNode withMemory(ObjectNode template) {
        return AnyGpuRequest.withMemory(template, random.oneOf(GIBIBYTES));
    }

    /** Whether a job gets a framework plugin. All tasks of such a job may ask for any GPU. */
    boolean usesFramework() {
        return random.has(ScenarioFeature.GPU_KINDS) && random.chance(0.3);
    }

    void addFramework(ObjectNode job) {
        job.withArray("/spec/plugins/pytorch").add("--master=t1").add("--worker=t2");
        job.at("/spec/tasks").forEach(task -> AnyGpuRequest.markAsInFrameworkJob(task.get("template")));
    }

    /** Some jobs say whether their pods may share a card. The others get the default. */
    void addSharingPolicy(ObjectNode job) {
        if (random.has(ScenarioFeature.SHARED_CARDS) && random.chance(0.5)) {
            job.withObject("/metadata/annotations").put(GpuRules.SHARE_CARDS, Boolean.toString(random.chance(0.75)));
        }
    }
}
