package io.merapi.controller.core.job;

import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.PodPhase;
import java.util.BitSet;
import java.util.Comparator;
import java.util.stream.Stream;

/**
 * What a job does while the scheduler says that a ResourceQuota has too little left for its minimum. Two jobs that each kept part of
 * their pods would wait for each other for ever, so the job gives back the pods that are of no use yet. That raises no event and spends
 * no retry.
 */
final class QuotaShortage {
    private QuotaShortage() {}

    /** Marks those pods for removal. */
    static void giveBack(JobView view, Census census) {
        GroupFact group = view.group();
        if (group == null
                || !group.waitsForQuota()
                || !Lifecycle.active(view.phase())
                || !view.blueprint().runnable()) {
            return;
        }
        census.tasks().forEach(task -> remove(task, task.active().stream().filter(pod -> !pod.bound())));
        if (census.terminating() == 0
                && census.finished() == 0
                && view.blueprint().enforcesTaskMinimums()) {
            makeRoomForLaterTasks(census, group);
        }
    }

    /** A task that waited for others, as an MPI launcher does, may find the quota taken by their extra pods, which wait for it in turn. */
    private static void makeRoomForLaterTasks(Census census, GroupFact group) {
        var dependencies = new Dependencies(census);
        int lacking = census.tasks().stream()
                .filter(task ->
                        !task.task().dependencies().isEmpty() && !task.hasBegun() && !dependencies.holdsBack(task))
                .mapToInt(task -> task.task().minimum())
                .sum();
        int spare =
                Math.min(lacking, census.live().size() + lacking - group.spec().minMember());
        for (TaskCensus task : census.tasks()) {
            int extra =
                    Math.min(spare, task.count(PodPhase.RUNNING) - task.task().minimum());
            if (extra > 0) {
                remove(
                        task,
                        task.active().stream()
                                .sorted(Comparator.comparingInt(PodFact::index).reversed())
                                .limit(extra));
                spare -= extra;
            }
        }
    }

    private static void remove(TaskCensus task, Stream<PodFact> pods) {
        var indexes = new BitSet();
        pods.forEach(pod -> indexes.set(pod.index()));
        task.restart(indexes);
    }
}
