package io.merapi.scheduler.facts.pod;

import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.api.pod.PartialPodSpec;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.facts.parsing.AnnotationParser;
import io.merapi.scheduler.facts.volumes.PodVolumes;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The constraints of a pod that must be checked on each node separately, because they depend on other pods, volumes or
 * devices. Most pods have none. Compare {@link PodNodeRequirements}, which is checked once for all like nodes.
 */
public record PodConstraints(
        List<HostPort> hostPorts,
        List<InterPodAffinityTerm> affinityTerms,
        List<SpreadConstraint> spreadConstraints,
        PodVolumes volumes,
        PodResourceClaims devices,
        PluginAnnotations pluginAnnotations) {
    public static final PodConstraints NONE = new PodConstraints(
            List.of(), List.of(), List.of(), PodVolumes.NONE, PodResourceClaims.NONE, PluginAnnotations.NONE);

    /**
     * A pod's annotations that only certain plugins read.
     *
     * @param revocable whether the pod may run in a revocable zone of the tdm plugin
     * @param strategy the pod's own scoring strategy for resource-strategy-fit, or empty
     * @param strategyWeights the weight of each resource under that strategy
     */
    public record PluginAnnotations(boolean revocable, String strategy, Map<String, Integer> strategyWeights) {
        public static final PluginAnnotations NONE = new PluginAnnotations(false, "", Map.of());

        static PluginAnnotations of(PartialPodMetadata pod) {
            Map<String, String> annotations = pod.annotations();
            String strategy = annotations.getOrDefault("volcano.sh/resource-strategy-scoring-type", "");
            boolean revocable = AnnotationParser.isRevocable(annotations, pod.labels());
            return revocable || !strategy.isEmpty()
                    ? new PluginAnnotations(
                            revocable,
                            strategy,
                            AnnotationParser.weights(annotations.get("volcano.sh/resource-strategy-weight")))
                    : NONE;
        }
    }

    /** For a bound pod, keeps only the constraints that affect where other pods can go. */
    public static PodConstraints of(PartialPod pod, boolean bound) {
        PartialPodMetadata metadata = pod.metadata();
        PartialPodSpec spec = pod.spec();
        List<InterPodAffinityTerm> terms = InterPodAffinityTerm.of(spec.affinity(), metadata.namespace());
        var spreads = spec.topologySpreadConstraints();
        var constraints = new PodConstraints(
                HostPort.of(spec),
                bound && !terms.isEmpty()
                        ? terms.stream()
                                .filter(term -> term.type() != InterPodAffinityTerm.TermType.REQUIRED_AFFINITY)
                                .toList()
                        : terms,
                bound || spreads.isEmpty()
                        ? List.of()
                        : spreads.stream()
                                .map(spread -> SpreadConstraint.of(spread, metadata))
                                .toList(),
                PodVolumes.of(pod),
                PodResourceClaims.of(pod),
                bound ? PluginAnnotations.NONE : PluginAnnotations.of(metadata));
        return constraints.equals(NONE) ? NONE : constraints;
    }

    /** All that is known in advance of a vcjob's pod. */
    public static PodConstraints ofDevices(PodResourceClaims devices) {
        return new PodConstraints(List.of(), List.of(), List.of(), PodVolumes.NONE, devices, PluginAnnotations.NONE);
    }

    public PodConstraints withDevices(PodResourceClaims others) {
        return new PodConstraints(hostPorts, affinityTerms, spreadConstraints, volumes, others, pluginAnnotations);
    }

    public boolean hasClaims() {
        return !volumes.equals(PodVolumes.NONE) || hasDeviceClaims();
    }

    public boolean hasDeviceClaims() {
        return !devices.claims().isEmpty();
    }

    /** Whether the pod's node depends on where other pods run, or the other way round. */
    public boolean involveOtherPods() {
        return !hostPorts.isEmpty() || !affinityTerms.isEmpty() || !spreadConstraints.isEmpty() || hasClaims();
    }

    public Stream<PodSelector> selectors() {
        return Stream.concat(
                affinityTerms.stream().map(InterPodAffinityTerm::selector),
                spreadConstraints.stream().map(SpreadConstraint::selector));
    }
}
