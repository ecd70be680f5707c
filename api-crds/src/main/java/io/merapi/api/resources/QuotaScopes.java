package io.merapi.api.resources;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.WeightedPodAffinityTerm;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialPodSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The scopes by which a ResourceQuota selects pods. */
public final class QuotaScopes {
    public static final String TERMINATING = "Terminating";
    public static final String NOT_TERMINATING = "NotTerminating";
    public static final String BEST_EFFORT = "BestEffort";
    public static final String NOT_BEST_EFFORT = "NotBestEffort";
    public static final String PRIORITY_CLASS = "PriorityClass";
    public static final String CROSS_NAMESPACE = "CrossNamespacePodAffinity";

    private QuotaScopes() {}

    /**
     * Which of Terminating and CrossNamespacePodAffinity the pod is in. The others follow from these, its resources and
     * its class.
     */
    public static List<String> of(PartialPodSpec pod) {
        var scopes = new ArrayList<String>();
        if (pod.activeDeadlineSeconds() != null) {
            scopes.add(TERMINATING);
        }
        if (pod.affinity() != null && crossesNamespaces(pod.affinity())) {
            scopes.add(CROSS_NAMESPACE);
        }
        return List.copyOf(scopes);
    }

    public static List<String> of(PodSpec template) {
        return of(PartialPodSpec.of(template));
    }

    private static boolean crossesNamespaces(Affinity affinity) {
        var podAffinity = affinity.getPodAffinity();
        var podAntiAffinity = affinity.getPodAntiAffinity();
        return (podAffinity != null
                        && namesNamespaces(
                                podAffinity.getRequiredDuringSchedulingIgnoredDuringExecution(),
                                podAffinity.getPreferredDuringSchedulingIgnoredDuringExecution()))
                || (podAntiAffinity != null
                        && namesNamespaces(
                                podAntiAffinity.getRequiredDuringSchedulingIgnoredDuringExecution(),
                                podAntiAffinity.getPreferredDuringSchedulingIgnoredDuringExecution()));
    }

    private static boolean namesNamespaces(
            @Nullable List<PodAffinityTerm> required, @Nullable List<WeightedPodAffinityTerm> preferred) {
        return Stream.concat(
                        WireValues.listOrEmpty(required).stream(),
                        WireValues.listOrEmpty(preferred).stream()
                                .flatMap(term -> Stream.ofNullable(term.getPodAffinityTerm())))
                .anyMatch(term ->
                        !WireValues.listOrEmpty(term.getNamespaces()).isEmpty() || term.getNamespaceSelector() != null);
    }
}
