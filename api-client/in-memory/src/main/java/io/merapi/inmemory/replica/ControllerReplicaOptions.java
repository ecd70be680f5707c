package io.merapi.inmemory.replica;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.Queue;
import io.merapi.controller.core.job.plugins.SshKeyPair;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import io.merapi.controller.wiring.write.WriteSink;
import io.merapi.inmemory.store.StoredObject;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * What one {@link ControllerReplica} runs, and the hooks into it. By default it reconciles Jobs and Queues, and sweeps
 * as the service does.
 */
public final class ControllerReplicaOptions {
    final Set<String> schedulerNames;
    Set<Class<? extends HasMetadata>> reconciledKinds = Set.of(Job.class, Queue.class);
    boolean sweeps = true;
    boolean debounces = true;
    boolean reconcilesByItself = true;
    Predicate<StoredObject> listed = _ -> true;
    UnaryOperator<WriteSink> writeSink = UnaryOperator.identity();
    ControllerObserver observer = ControllerObserver.NONE;

    /** A real key takes about a second to make, and nothing in memory uses it. */
    Supplier<SshKeyPair> sshKeys = () -> new SshKeyPair("", "");

    BiConsumer<String, Throwable> onFailure = (message, cause) -> {
        throw new IllegalStateException(message, cause);
    };

    public ControllerReplicaOptions(Set<String> schedulerNames) {
        this.schedulerNames = schedulerNames;
    }

    /** Pods get their automatic PodGroups in any case. */
    public ControllerReplicaOptions reconciling(Set<Class<? extends HasMetadata>> kinds) {
        reconciledKinds = kinds;
        return this;
    }

    /**
     * Leaves out the periodic sweep, so that idle time costs nothing. Without faults it only matters for the lost pods
     * of deleted jobs.
     */
    public ControllerReplicaOptions withoutSweeps() {
        sweeps = false;
        return this;
    }

    /**
     * Leaves out the milliseconds for which the service gathers events, so that a job reacts at the instant of the
     * cause.
     */
    public ControllerReplicaOptions withoutDelays() {
        debounces = false;
        return this;
    }

    /**
     * Nothing is reconciled or swept, except by {@link ControllerReplica#reconcile} and {@link
     * ControllerReplica#sweep}.
     */
    public ControllerReplicaOptions manual() {
        reconcilesByItself = false;
        return withoutSweeps();
    }

    /**
     * The first lists have only these objects. Another becomes known when it changes, or by {@link
     * ControllerReplica#reveal}.
     */
    public ControllerReplicaOptions listingOnly(Predicate<StoredObject> which) {
        listed = which;
        return this;
    }

    public ControllerReplicaOptions wrappingWriteSink(UnaryOperator<WriteSink> wrapper) {
        writeSink = wrapper;
        return this;
    }

    public ControllerReplicaOptions observedBy(ControllerObserver listener) {
        observer = listener;
        return this;
    }

    public ControllerReplicaOptions withSshKeys(Supplier<SshKeyPair> keys) {
        sshKeys = keys;
        return this;
    }

    /** For an exception that the service would log and survive. By default it ends the run. */
    public ControllerReplicaOptions onFailure(BiConsumer<String, Throwable> handler) {
        onFailure = handler;
        return this;
    }
}
