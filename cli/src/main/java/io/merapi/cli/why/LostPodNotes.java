package io.merapi.cli.why;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.cli.state.LostPod;
import io.merapi.cli.state.Snapshot;
import io.merapi.cli.state.Work;
import java.util.ArrayList;
import java.util.List;

/** Tells of the lost pods of a job or a group. They are found in the cluster's objects, since only a vcjob's status names one. */
final class LostPodNotes {
    private static final int MOST_NAMED = 10;

    private LostPodNotes() {}

    /** The pod that the subject's own message names is left out. */
    static List<String> of(Snapshot cluster, Subject subject) {
        String said = subject.state().message();
        List<String> all = cluster.all(Pod.class).stream()
                .filter(pod -> pod.namespace().equals(subject.item().namespace()))
                .flatMap(pod -> LostPod.of(pod, cluster).stream())
                .filter(lost -> Work.idOf(lost.pod()).equals(subject.work()))
                .map(LostPod::explain)
                .filter(words -> !said.contains(words))
                .toList();
        var notes = new ArrayList<>(all.subList(0, Math.min(all.size(), MOST_NAMED)));
        if (all.size() > MOST_NAMED) {
            notes.add((all.size() - MOST_NAMED) + " more of its pods are lost.");
        }
        return notes;
    }
}
