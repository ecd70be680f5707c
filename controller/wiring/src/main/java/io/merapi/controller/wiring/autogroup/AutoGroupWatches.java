package io.merapi.controller.wiring.autogroup;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.batch.v1.CronJob;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.client.CustomResource;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.controller.core.autogroup.ForeignPodGroupFacts;
import io.merapi.controller.core.autogroup.ForeignPodGroupKinds;
import io.merapi.controller.core.autogroup.WorkloadFacts;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The watches that only the {@link AutoGroupController} needs: those of workloads, and of other schedulers' PodGroups.
 */
public final class AutoGroupWatches {
    private final AutoGroupController controller;
    private final boolean inheritAnnotations;

    private AutoGroupWatches(AutoGroupController controller, boolean inheritAnnotations) {
        this.controller = controller;
        this.inheritAnnotations = inheritAnnotations;
    }

    public static List<WatchSpec<?>> of(
            AutoGroupController controller, Set<String> schedulerNames, boolean inheritAnnotations) {
        var watches = new AutoGroupWatches(controller, inheritAnnotations);
        var all = new ArrayList<WatchSpec<?>>(List.of(
                watches.replicaSets(),
                watches.workloads(StatefulSet.class, set -> WorkloadFacts.of(set, inheritAnnotations)),
                watches.workloads(
                        DaemonSet.class, set -> WorkloadFacts.of(set.getMetadata(), null, inheritAnnotations)),
                watches.workloads(Job.class, job -> WorkloadFacts.of(job, inheritAnnotations)),
                watches.cronJobs(),
                watches.foreignGroups(ForeignPodGroupKinds.CoschedulingPodGroup.class)));
        if (schedulerNames.contains(ForeignPodGroupKinds.KUBE_BATCH)) {
            all.add(watches.foreignGroups(ForeignPodGroupKinds.KubeBatchPodGroup.class));
            all.add(watches.foreignGroups(ForeignPodGroupKinds.KubeBatchV1alpha2PodGroup.class));
        }
        return all;
    }

    private <T extends HasMetadata> WatchSpec<?> workloads(Class<T> kind, Function<T, WorkloadFacts> facts) {
        return WatchSpec.of(
                kind,
                WatchListener.of(
                        workload -> controller.workloadChanged(facts.apply(workload)), controller::workloadDeleted));
    }

    private WatchSpec<?> replicaSets() {
        return WatchSpec.of(
                ReplicaSet.class,
                WatchListener.of(
                        set -> controller.replicaSetChanged(
                                set,
                                WorkloadFacts.of(
                                        set.getMetadata(), set.getSpec().getReplicas(), inheritAnnotations)),
                        controller::workloadDeleted));
    }

    private WatchSpec<?> cronJobs() {
        return WatchSpec.metadata(
                CronJob.class,
                WatchListener.of(
                        cronJob -> controller.cronJobChanged(
                                ObjectRef.of(cronJob.getMetadata()),
                                inheritAnnotations
                                        ? WireValues.mapOrEmpty(
                                                        cronJob.getMetadata().getAnnotations())
                                                .getOrDefault(Keys.QUEUE_CHOICE, "")
                                        : ""),
                        cronJob -> controller.cronJobChanged(cronJob, "")));
    }

    private <T extends CustomResource<ForeignPodGroupKinds.ForeignPodGroupSpec, Void>> WatchSpec<?> foreignGroups(
            Class<T> kind) {
        return WatchSpec.optional(kind, new WatchListener<T>() {
            @Override
            public void changed(T group) {
                controller.foreignGroupChanged(ForeignPodGroupFacts.of(group));
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable T last) {
                controller.foreignGroupDeleted(ref);
            }

            @Override
            public void served(boolean served, long askedAtNanos) {
                if (kind == ForeignPodGroupKinds.CoschedulingPodGroup.class) {
                    controller.coschedulingServed(served, askedAtNanos);
                }
            }
        });
    }
}
