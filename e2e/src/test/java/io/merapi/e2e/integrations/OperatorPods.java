package io.merapi.e2e.integrations;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.gpu.VendorLabels;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Describes identical pods that a third-party operator creates.
 *
 * @param selector labels that only these pods have
 * @param owner null if the pods have no owner
 * @param gpuMemory null unless the pods ask for any GPU
 */
record OperatorPods(
        String selector,
        HasMetadata owner,
        String scheduler,
        Map<String, String> annotations,
        String cpu,
        String memory,
        String gpuMemory) {
    static OperatorPods of(String selector, HasMetadata owner) {
        return new OperatorPods(selector, owner, "volcano", Map.of(), "1", "2Gi", null);
    }

    OperatorPods inGroup(String group) {
        return withAnnotation(Keys.GROUP_NAME, group);
    }

    OperatorPods withAnnotation(String key, String value) {
        var all = new HashMap<>(annotations);
        all.put(key, value);
        return new OperatorPods(selector, owner, scheduler, all, cpu, memory, gpuMemory);
    }

    OperatorPods withRequests(String otherCpu, String otherMemory) {
        return new OperatorPods(selector, owner, scheduler, annotations, otherCpu, otherMemory, gpuMemory);
    }

    OperatorPods withDefaultScheduler() {
        return new OperatorPods(selector, owner, "default-scheduler", annotations, cpu, memory, gpuMemory);
    }

    OperatorPods withAnyGpu(String amount) {
        return new OperatorPods(selector, owner, scheduler, annotations, cpu, memory, amount);
    }

    /** Whether a stored container asks for the same. One that asks for any GPU has got some vendor's resource too. */
    boolean matches(Container container) {
        var asked = new HashMap<>(container.getResources().getRequests());
        return (gpuMemory == null || asked.keySet().removeIf(VendorLabels::isGpu)) && asked.equals(requests());
    }

    Map<String, Quantity> requests() {
        return memory == null
                ? Map.of("cpu", new Quantity(cpu))
                : Map.of("cpu", new Quantity(cpu), "memory", new Quantity(memory));
    }

    Pod pod() {
        return new PodBuilder()
                .withNewMetadata()
                .withGenerateName("pod-")
                .withLabels(Stream.of(selector.split(",", -1))
                        .map(label -> label.split("=", -1))
                        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])))
                .withAnnotations(annotations)
                .withOwnerReferences(ownerReferences(owner))
                .endMetadata()
                .withNewSpec()
                .withSchedulerName(scheduler)
                .withRestartPolicy("Never")
                .addNewContainer()
                .withName("main")
                .withImage("image")
                .withNewResources()
                .withRequests(requests())
                .withLimits(
                        gpuMemory == null
                                ? Map.of()
                                : Map.of(Keys.ANY_GPU, new Quantity("1"), Keys.GPU_MEMORY, new Quantity(gpuMemory)))
                .endResources()
                .endContainer()
                .endSpec()
                .build();
    }

    static List<OwnerReference> ownerReferences(HasMetadata owner) {
        return owner == null
                ? List.of()
                : List.of(new OwnerReference(
                        owner.getApiVersion(),
                        true,
                        true,
                        owner.getKind(),
                        owner.getMetadata().getName(),
                        owner.getMetadata().getUid()));
    }
}
