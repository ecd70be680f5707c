package io.merapi.cli.why;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.LostPod;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes the notes that name a job's lost pods. It finds them among the cluster's pods, because a PodGroup's status
 * names none and a vcjob's only one.
 */
final class LostPodNotes {
    private static final int MAX_LISTED_PODS = 10;

    private LostPodNotes() {}

    /** Leaves out the pod that the workload's own status message already names. */
    static List<String> of(ClusterSnapshot cluster, ExplainedWorkload workload) {
        String message = workload.status().message();
        List<String> all = cluster.all(Pod.class).stream()
                .filter(pod -> pod.namespace().equals(workload.object().namespace()))
                .flatMap(pod -> LostPod.of(pod, cluster).stream())
                .filter(lost -> JobSummary.idOf(lost.pod()).equals(workload.jobId()))
                .map(LostPod::explain)
                .filter(words -> !message.contains(words))
                .toList();
        var notes = new ArrayList<>(all.subList(0, Math.min(all.size(), MAX_LISTED_PODS)));
        if (all.size() > MAX_LISTED_PODS) {
            notes.add((all.size() - MAX_LISTED_PODS) + " more of its pods are lost.");
        }
        return notes;
    }
}
