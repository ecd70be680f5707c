package io.merapi.inmemory;

import io.merapi.inmemory.apiserver.InMemoryApiServer;
import io.merapi.inmemory.clock.VirtualClock;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.garbagecollector.GarbageCollector;
import io.merapi.inmemory.kubelet.Kubelet;
import io.merapi.inmemory.kubelet.KubeletPolicy;
import io.merapi.inmemory.podadmission.GpuPodWebhook;
import io.merapi.inmemory.podadmission.PodAdmissionPlugin;
import io.merapi.inmemory.podadmission.QuotaEvaluator;
import io.merapi.inmemory.podadmission.ResourceQuotaController;
import io.merapi.inmemory.replica.ControlPlane;
import io.merapi.inmemory.replica.ControllerReplica;
import io.merapi.inmemory.replica.ControllerReplicaOptions;
import io.merapi.inmemory.replica.SchedulerObserver;
import io.merapi.inmemory.replica.SchedulerReplica;
import io.merapi.inmemory.resourceclaims.ResourceClaimController;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/**
 * A store, an API server and a virtual clock, to which the caller adds the parts that it needs. The same calls give the same history,
 * since nothing here uses a thread, the wall clock or randomness.
 *
 * {@snippet :
 * var cluster = new InMemoryCluster(start, FaultHooks.NONE, snapshot);
 * cluster.startKubelet(new KubeletPolicy() {});
 * cluster.newController(new ControllerOptions(names)).lead();
 * cluster.newScheduler(names, config, SchedulerObserver.NONE).lead();
 * cluster.apiServer().create(Author.USER, Job.class, manifest);
 * cluster.clock().runFor(Duration.ofMinutes(1));
 * }
 */
public final class InMemoryCluster {
    private final ControlPlane controlPlane;

    /** Lists keep the order of creation, and the tasks of one instant run in the order of {@link Activity}. */
    public InMemoryCluster(Instant start, FaultHooks faultHooks, Collection<StoredObject> objects) {
        this(new VirtualClock(start, false), faultHooks, objects, false);
    }

    private InMemoryCluster(
            VirtualClock clock, FaultHooks faultHooks, Collection<StoredObject> objects, boolean listsByKey) {
        var store = new ObjectStore(clock, objects, listsByKey);
        this.controlPlane = new ControlPlane(clock, store, new InMemoryApiServer(store, clock, faultHooks), faultHooks);
    }

    /** An empty cluster that is no tidier than a real one: lists are sorted by key, and no part waits for another to finish. */
    public static InMemoryCluster interleaved(Instant start, FaultHooks faultHooks) {
        return new InMemoryCluster(new VirtualClock(start, true), faultHooks, List.of(), true);
    }

    public VirtualClock clock() {
        return controlPlane.clock();
    }

    public ObjectStore store() {
        return controlPlane.store();
    }

    public InMemoryApiServer apiServer() {
        return controlPlane.apiServer();
    }

    /** From now on, new pods get their priority and are charged to ResourceQuotas, whose status is kept up to date. */
    public void startPodAdmission(QuotaEvaluator evaluator) {
        new ResourceQuotaController(store(), clock(), controlPlane.faults(), evaluator).start();
        apiServer().addAdmissionPlugin(new PodAdmissionPlugin(store(), evaluator));
    }

    /** From now on, a new pod that asks for merapi.io/gpu gets a kind. Call it before {@link #startPodAdmission}. */
    public void startGpuPodWebhook(Set<String> schedulerNames) {
        apiServer().addAdmissionPlugin(new GpuPodWebhook(store(), clock(), schedulerNames));
    }

    public void startGarbageCollector() {
        new GarbageCollector(store(), clock(), controlPlane.faults()).start();
    }

    public void startResourceClaimController() {
        new ResourceClaimController(store(), clock(), controlPlane.faults()).start();
    }

    public Kubelet startKubelet(KubeletPolicy policy) {
        var kubelet = new Kubelet(store(), clock(), policy);
        kubelet.start();
        return kubelet;
    }

    /** The replica watches at once, but decides only after {@link Replica#lead}. */
    public SchedulerReplica newScheduler(
            Set<String> schedulerNames, SchedulerConfig config, SchedulerObserver observer) {
        return new SchedulerReplica(controlPlane, schedulerNames, config, observer);
    }

    /** The replica watches at once, but reconciles only after {@link Replica#lead}. */
    public ControllerReplica newController(ControllerReplicaOptions options) {
        return new ControllerReplica(controlPlane, options);
    }
}
