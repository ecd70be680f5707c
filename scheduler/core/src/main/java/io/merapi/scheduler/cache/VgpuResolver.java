package io.merapi.scheduler.cache;

import io.merapi.api.vgpu.VgpuLedger;
import io.merapi.api.vgpu.VgpuNode;
import io.merapi.api.vgpu.VgpuPodSpec;
import io.merapi.api.vgpu.VgpuRequest;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.cards.VgpuLayout;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.VgpuSettings;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads pods and nodes under the vGPU settings in force. Facts cannot do that, because the resources' names and the
 * rules can change while an object stays the same.
 */
record VgpuResolver(VgpuResources names, VgpuSettings settings) {
    static final VgpuResolver DEFAULT = new VgpuResolver(VgpuResources.DEFAULT, VgpuSettings.DEFAULT);

    static VgpuResolver of(SchedulerConfig config) {
        return new VgpuResolver(config.vgpuResources(), config.vgpu());
    }

    VgpuLayout layoutOf(NodeFacts node) {
        return node.vgpu().equals(VgpuNode.NONE)
                ? VgpuLayout.NONE
                : VgpuLayout.of(node.vgpu(), node.allocatable(), names, settings.policy());
    }

    /** The requirements of a pod that is yet to be placed. One that no device plugin could serve is unsupported. */
    PodNodeRequirements ofUnbound(
            PodNodeRequirements pod, VgpuPodSpec spec, Function<String, @Nullable String> labels) {
        try {
            VgpuRequest request = spec.request(pod.requests(), names);
            return request == null ? pod : withVgpus(pod, List.of(request), spec, VgpuLedger.NONE, labels);
        } catch (IllegalArgumentException e) {
            return pod.withUnsupported(String.valueOf(e.getMessage()));
        }
    }

    /** A pod that has its node uses cards whether or not this scheduler would have placed it. */
    PodNodeRequirements ofBound(PodFacts pod, VgpuLedger ledger) {
        PodNodeRequirements own = pod.requirements();
        if (!own.requests().containsKey(names.number())) {
            return own;
        }
        VgpuPodSpec spec = pod.vgpu().spec();
        List<VgpuRequest> asking = spec.ofEachContainer(own.requests(), names).stream()
                .filter(container -> container.cards() > 0)
                .toList();
        return withVgpus(own, asking, spec, ledger.withoutEmptyParts(), pod.labels()::get);
    }

    private PodNodeRequirements withVgpus(
            PodNodeRequirements pod,
            List<VgpuRequest> containers,
            VgpuPodSpec spec,
            VgpuLedger ledger,
            Function<String, @Nullable String> labels) {
        List<Map<String, String>> rules = settings.exclusiveRules();
        List<Integer> matching = IntStream.range(0, rules.size())
                .filter(rule -> rules.get(rule).entrySet().stream()
                        .allMatch(label -> label.getValue().equals(labels.apply(label.getKey()))))
                .boxed()
                .toList();
        CardRequest cards = pod.cards().withVgpus(containers, matching, ledger);
        return pod.withCards(spec.spreadsGroup() ? cards.withSharing(CardRequest.Sharing.SPREAD_BY_POLICY) : cards);
    }
}
