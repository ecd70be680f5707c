package io.merapi.cli.why;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.LostPod;
import java.util.ArrayList;
import java.util.List;

/** Tells of the lost pods of a job or a group. They are found in the cluster's objects, since only a vcjob's status names one. */
final class LostPodNotes {
    private static final int MAX_LISTED_PODS = 10;

    private LostPodNotes() {}

    /** The pod that the subject's own message names is left out. */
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
