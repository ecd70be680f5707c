package io.merapi.bench.core;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.PodStatusBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.api.vgpu.VgpuLedger;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.bench.core.OpenbTrace.TraceNode;
import io.merapi.bench.core.OpenbTrace.TracePod;
import io.merapi.bench.core.PackingLedger.Placement;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.plan.Effect;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The scheduler's core, in its built-in configuration, on the nodes of an {@link OpenbTrace}. The trace puts each
 * fraction on a particular card, so the cards are offered as vGPUs, each with 1,000 units of memory.
 */
final class OpenbCluster {
    private static final VgpuResources VGPU = VgpuResources.DEFAULT;
    private static final String MODEL_LABEL = "nvidia.com/gpu.product";
    private static final String CARD_PREFIX = "GPU-";

    // The experiment does not limit the number of pods on a card or a node, so neither limit is ever reached.
    private static final int PODS_PER_CARD = 100;
    private static final int PODS_PER_NODE = 1000;

    private final SchedulerHarness harness = new SchedulerHarness();
    private final Map<TracePod, PodSpec> specs = new HashMap<>();
    private int submitted;

    OpenbCluster(List<TraceNode> nodes) {
        harness.decide(SyntheticObjects.queues());
        harness.decide(nodes.stream().map(OpenbCluster::node).toList());
    }

    /** Creates the pod in a PodGroup of its own. If the next cycle binds it, it runs. If not, both are deleted. */
    Optional<Placement> submit(TracePod wanted) {
        String name = "pod-" + submitted++;
        var pod = new Pod();
        pod.setMetadata(new ObjectMetaBuilder()
                .withNamespace("bench")
                .withName(name)
                .withUid(name)
                .withResourceVersion("1")
                .withCreationTimestamp(WireValues.formatTime(harness.now()))
                .addToAnnotations(Keys.GROUP_NAME, name)
                .build());
        pod.setSpec(specs.computeIfAbsent(wanted, OpenbCluster::spec));
        List<Change> created = List.of(podGroup(name), factsOf(pod));
        List<Effect.Bind> binds = harness.decide(created);
        if (binds.isEmpty()) {
            SchedulerHarness.requireBinds(0, harness.decide(SchedulerHarness.deletions(created)));
            return Optional.empty();
        }
        Effect.Bind bind = SchedulerHarness.requireBinds(1, binds).getFirst();
        VgpuLedger cards = bind.vgpus() == null ? VgpuLedger.NONE : bind.vgpus().ledger();
        SchedulerHarness.requireBinds(0, harness.decide(List.of(factsOf(running(pod, bind, cards)))));
        return Optional.of(new Placement(
                bind.node(),
                cards.containers().stream()
                        .flatMap(List::stream)
                        .map(card -> Integer.valueOf(card.uuid().substring((CARD_PREFIX + bind.node() + "-").length())))
                        .toList()));
    }

    /** Changes the pod as the API server, the device plugin and the kubelet would after this bind. */
    private Pod running(Pod pod, Effect.Bind bind, VgpuLedger cards) {
        Map<String, String> annotations = pod.getMetadata().getAnnotations();
        annotations.put(Keys.BOUND_QUEUE, bind.queue());
        annotations.put(Keys.BOUND_GROUP, bind.group());
        annotations.put(Keys.BOUND_USER, bind.user());
        if (!cards.equals(VgpuLedger.NONE)) {
            annotations.putAll(cards.bindingAnnotations(bind.node(), harness.now()));
            annotations.put(VgpuKeys.TO_ALLOCATE, "");
            annotations.put(VgpuKeys.BIND_PHASE, VgpuKeys.SUCCESS);
        }
        pod.setSpec(pod.getSpec().edit().withNodeName(bind.node()).build());
        pod.setStatus(new PodStatusBuilder().withPhase("Running").build());
        return pod;
    }

    private static Change factsOf(Pod pod) {
        return PodFacts.of(PartialPod.of(pod), Set.of(Keys.SCHEDULER_NAME));
    }

    private PodGroupFacts podGroup(String name) {
        ObjectNode group = Json.object();
        group.putObject("metadata")
                .put("namespace", "bench")
                .put("name", name)
                .put("uid", "group-" + name)
                .put("creationTimestamp", WireValues.formatTime(harness.now()));
        group.putObject("spec").put("queue", "queue-0").put("minMember", 1);
        return PodGroupFacts.of(Json.MAPPER.convertValue(group, PodGroup.class));
    }

    private static NodeFacts node(TraceNode node) {
        Map<String, Quantity> allocatable = cpuAndMemory(node.cpu(), node.memory());
        allocatable.put("pods", quantity(PODS_PER_NODE));
        allocatable.put(VGPU.number(), quantity(node.cards() * PODS_PER_CARD));
        allocatable.put(VGPU.memory(), quantity(node.cards() * OpenbTrace.WHOLE_CARD));
        allocatable.put(VGPU.cores(), quantity(node.cards() * 100));
        String register = IntStream.range(0, node.cards())
                .mapToObj(card -> "%s%s-%d,%d,%d,NVIDIA-%s,true,%s:"
                        .formatted(
                                CARD_PREFIX,
                                node.name(),
                                card,
                                PODS_PER_CARD,
                                OpenbTrace.WHOLE_CARD,
                                node.model(),
                                VgpuKeys.HAMI_CORE_MODE))
                .collect(Collectors.joining());
        return NodeFacts.of(new NodeBuilder()
                .withNewMetadata()
                .withName(node.name())
                .addToLabels(MODEL_LABEL, node.model())
                .addToAnnotations(VgpuKeys.REGISTER, register)
                .endMetadata()
                .withNewStatus()
                .withAllocatable(allocatable)
                .endStatus()
                .build());
    }

    private static PodSpec spec(TracePod pod) {
        Map<String, Quantity> amounts = cpuAndMemory(pod.cpu(), pod.memory());
        if (pod.cards() > 0) {
            amounts.put(VGPU.number(), quantity(pod.cards()));
            amounts.put(VGPU.memory(), quantity(pod.share()));
        }
        var spec = new PodSpecBuilder()
                .withSchedulerName(Keys.SCHEDULER_NAME)
                .addNewContainer()
                .withNewResources()
                .withRequests(amounts)
                .withLimits(amounts)
                .endResources()
                .endContainer();
        if (!pod.models().isEmpty()) {
            spec.withNewAffinity()
                    .withNewNodeAffinity()
                    .withNewRequiredDuringSchedulingIgnoredDuringExecution()
                    .addNewNodeSelectorTerm()
                    .addToMatchExpressions(new NodeSelectorRequirement(MODEL_LABEL, "In", pod.models()))
                    .endNodeSelectorTerm()
                    .endRequiredDuringSchedulingIgnoredDuringExecution()
                    .endNodeAffinity()
                    .endAffinity();
        }
        return spec.build();
    }

    private static Map<String, Quantity> cpuAndMemory(int millicores, int mib) {
        return new HashMap<>(Map.of("cpu", new Quantity(millicores + "m"), "memory", new Quantity(mib + "Mi")));
    }

    private static Quantity quantity(int count) {
        return new Quantity(Integer.toString(count));
    }
}
