package io.merapi.cli.dashboard;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.status.UsageSnapshot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the jobs that the pods on a node belong to. Stand-ins for hidden pods are left out, since their nodes are guesses. */
final class NodeHolders {
    /** A job, or a workload that Merapi does not schedule, for which {@code job} is null. */
    record Owner(@Nullable JobSummary job, String namespace, String workload, String queue) {
        boolean matches(OwnerFilter filter) {
            return filter.accepts(namespace, queue, job == null ? "" : job.user());
        }
    }

    record OwnedPod(Owner owner, UsageSnapshot.PodUsage usage) {
        /** In the order of {@link ResourceUtilization#RESOURCES}. */
        List<Long> amounts() {
            return ResourceUtilization.RESOURCES.stream()
                    .map(resource -> usage.used().getOrDefault(resource, 0L))
                    .toList();
        }
    }

    private final ClusterSnapshot visible;
    private final UsageSnapshot usage;
    private final Map<String, JobSummary> jobsByGroup = new HashMap<>();
    private final Map<String, List<OwnedPod>> podsByNode = new ConcurrentHashMap<>();

    NodeHolders(ClusterView view) {
        this.visible = view.snapshot();
        this.usage = view.usage();
        view.jobs().stream()
                .filter(job -> !job.group().isEmpty())
                .forEach(job -> jobsByGroup.put(StoredObject.key(job.namespace(), job.group()), job));
    }

    List<OwnedPod> podsOn(String node) {
        return podsByNode.computeIfAbsent(
                node,
                _ -> Optional.ofNullable(usage.nodes().get(node)).stream()
                        .flatMap(onNode -> onNode.pods().stream())
                        .flatMap(pod -> ownerOf(pod).map(owner -> new OwnedPod(owner, pod)).stream())
                        .toList());
    }

    Optional<Owner> ownerOf(String node, ObjectRef pod) {
        return podsOn(node).stream()
                .filter(each -> each.usage().pod().equals(pod))
                .map(OwnedPod::owner)
                .findFirst();
    }

    private Optional<Owner> ownerOf(UsageSnapshot.PodUsage usage) {
        return visible.find(Pod.class, usage.pod().key()).map(pod -> {
            JobSummary job = jobsByGroup.get(StoredObject.key(pod.namespace(), pod.annotation(Keys.GROUP_NAME)));
            if (job == null) {
                return new Owner(null, pod.namespace(), WorkloadNames.of(pod), usage.queue());
            }
            // A pod is charged to no queue if the user may not list the queues.
            return new Owner(job, pod.namespace(), job.workload(), WireValues.textOr(usage.queue(), job.queue()));
        });
    }
}
