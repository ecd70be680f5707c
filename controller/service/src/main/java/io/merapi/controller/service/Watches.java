package io.merapi.controller.service;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.fabric8.kubernetes.client.CustomResource;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.controller.core.autogroup.ForeignPodGroupFacts;
import io.merapi.controller.core.autogroup.ForeignPodGroupKinds;
import io.merapi.controller.core.autogroup.WorkloadFacts;
import io.merapi.controller.core.job.plugins.DependentResource;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs a watch for each kind that the controller follows. */
final class Watches implements AutoCloseable {

    /** Who hears the news. */
    record Audience(
            Desks desks,
            Wakeups<Job> jobs,
            Wakeups<Queue> queues,
            JobMakers makers,
            HyperNodes hyperNodes,
            Declarations declarations) {}

    private final ApiServerClient server;
    private final Audience audience;
    private final AutoGroups autoGroups;
    private final boolean inheritOwnerAnnotations;
    private final List<Watch<?>> all = new CopyOnWriteArrayList<>();

    Watches(ApiServerClient server, Audience audience, boolean inheritOwnerAnnotations) {
        this.server = server;
        this.audience = audience;
        this.autoGroups = audience.desks().autoGroups();
        this.inheritOwnerAnnotations = inheritOwnerAnnotations;
    }

    void start() {
        Desks desks = audience.desks();
        all.add(Watch.pods(server, desks.podListener()));
        all.add(Watch.start(server, PodGroup.class, desks.groupListener()));
        all.add(Watch.start(server, Queue.class, audience.queues().witness(desks.queueListener())));
        all.add(Watch.metadata(server, Job.class, audience.jobs().witness(WatchListener.of(_ -> {}, _ -> {}))));
        all.add(Watch.start(server, Node.class, desks.nodeListener()));
        all.add(Watch.start(server, PriorityClass.class, desks.priorityListener()));
        all.add(Watch.optional(server, GpuKind.class, desks.gpuKindListener()));
        all.add(Watch.start(server, Command.class, desks.commandListener()));
        for (DependentResource.Kind kind : DependentResource.Kind.values()) {
            all.add(Watch.metadata(server, kind.type(), desks.companionListener(kind)));
        }
        audience.makers().start(server);
        audience.hyperNodes().start();
        watchWorkloads(ReplicaSet.class, set -> set.getSpec().getReplicas());
        watchWorkloads(StatefulSet.class, set -> set.getSpec().getReplicas());
        watchWorkloads(DaemonSet.class, _ -> null);
        watch(
                io.fabric8.kubernetes.api.model.batch.v1.Job.class,
                job -> autoGroups.workloadChanged(WorkloadFacts.of(job, inheritOwnerAnnotations)),
                autoGroups::workloadDeleted);
        watchForeign(ForeignPodGroupKinds.Coscheduling.class);
        if (autoGroups.answersTo(ForeignPodGroupKinds.KUBE_BATCH)) {
            watchForeign(ForeignPodGroupKinds.KubeBatch.class);
            watchForeign(ForeignPodGroupKinds.KubeBatchAlpha2.class);
        }
    }

    void awaitFirstLists() throws InterruptedException {
        for (Watch<?> watch : all) {
            watch.awaitSynced();
        }
    }

    /** A dead connection seldom dies alone, and resuming a watch costs little. */
    void reconnect() {
        all.forEach(Watch::reconnect);
        audience.makers().reconnect();
        audience.hyperNodes().reconnect();
    }

    private <T extends HasMetadata> void watch(Class<T> kind, Consumer<T> onChange, Consumer<ObjectRef> onDeletion) {
        all.add(Watch.start(server, kind, WatchListener.of(onChange, onDeletion)));
    }

    private <T extends HasMetadata> void watchWorkloads(Class<T> kind, Function<T, @Nullable Integer> replicas) {
        watch(
                kind,
                workload -> autoGroups.workloadChanged(
                        WorkloadFacts.of(workload.getMetadata(), replicas.apply(workload), inheritOwnerAnnotations)),
                autoGroups::workloadDeleted);
    }

    private <T extends CustomResource<ForeignPodGroupKinds.Spec, Void>> void watchForeign(Class<T> kind) {
        all.add(Watch.optional(server, kind, new WatchListener<T>() {
            @Override
            public void changed(T group) {
                autoGroups.foreignChanged(ForeignPodGroupFacts.of(group));
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable T last) {
                autoGroups.foreignDeleted(ref);
            }

            @Override
            public void served(boolean served, long askedAtNanos) {
                if (kind == ForeignPodGroupKinds.Coscheduling.class) {
                    autoGroups.coschedulingServed(served, askedAtNanos);
                }
            }
        }));
    }

    @Override
    public void close() {
        all.forEach(Watch::close);
        audience.makers().close();
        audience.hyperNodes().close();
        audience.declarations().close();
    }
}
