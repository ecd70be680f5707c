package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.simulation.placement.VgpuRules;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.util.List;

/** Draws what pods ask of vGPU cards, in the seeds that have them. */
record VgpuWorkloads(SimulationRandom random) {
    /**
     * Adds a request to some templates. The three pods of a task fit on one card, so that the checkers can tell whether
     * a gang fits without knowing which cards the scheduler would choose.
     */
    ObjectNode addTo(ObjectNode template, boolean runsAlone) {
        if (!random.has(ScenarioFeature.VGPU) || random.chance(0.25)) {
            return template;
        }
        ObjectNode requests = template.withObject("/spec/containers/0/resources/requests");
        requests.put("cpu", "1").put(VgpuRules.NUMBER, random.chance(0.2) ? "2" : "1");
        int percentage = runsAlone ? random.oneOf(List.of(40, 70, 100)) : random.oneOf(List.of(10, 25, 33));
        if (percentage < 100 && random.chance(0.7)) {
            requests.put(VgpuRules.MEMORY, Integer.toString(10 * percentage));
        } else if (percentage < 100) {
            requests.put(VgpuRules.PERCENTAGE, Integer.toString(percentage));
        }
        if (random.chance(0.3)) {
            requests.put(VgpuRules.CORES, "30");
        }
        return template;
    }
}
