package io.merapi.simulation.checkers;

import io.merapi.simulation.objects.AnyGpuRequest;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.GpuModel;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.placement.PodPlacements;
import java.util.List;
import java.util.stream.Stream;

/** Compares the parts of shared cards that the services report with what the pods asked for. */
final class GpuAccountChecker {
    private static final String BUDGET_VARIABLE = "MERAPI_GPU_MEMORY_BYTES";

    private GpuAccountChecker() {}

    /** A new pod that asked for any GPU must have a model that is large enough, and be told its true budget. */
    static void checkBudget(ObjectView pod) {
        if (!AnyGpuRequest.isIn(pod.json())) {
            return;
        }
        int asked = AnyGpuRequest.gibibytes(pod.json());
        GpuModel model = pod.request()
                .model()
                .orElseThrow(() -> new InvariantViolation(pod + " is created without a vendor's resource"));
        List<Long> told = pod.spec()
                .at("/containers/0/env")
                .valueStream()
                .filter(variable -> variable.path("name").asText().equals(BUDGET_VARIABLE))
                .map(variable -> variable.path("value").asLong())
                .toList();
        InvariantViolation.throwUnless(
                asked <= model.gibibytes && told.equals(List.of((long) model.budget(asked) << 30)),
                () -> "%s asked for %dGi, and has %s with a budget of %s".formatted(pod, asked, model, told));
    }

    /** Describes each queue whose status has another part of the shared cards than its pods have booked. */
    static Stream<String> wrongAccounts(PodPlacements placements) {
        return placements.queues().values().stream()
                .filter(queue -> !queue.name().equals("root"))
                .flatMap(queue -> {
                    int booked = placements.usedBy(queue).milliShared();
                    int reported =
                            CpusAndGpus.readMilli(queue.status().path("allocated"), GpuModel.ARC.queueResource(), 0);
                    return booked == reported
                            ? Stream.empty()
                            : Stream.of("%s reports %dm of the shared cards, and its pods have %dm"
                                    .formatted(queue, reported, booked));
                });
    }
}
