package io.merapi.controller.wiring;

import io.merapi.client.watch.WatchSpec;
import io.merapi.controller.core.job.plugins.SshKeyPair;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.write.WriteSink;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * What the host of a {@link ControllerWiring} provides. The service passes real threads and connections, and a
 * simulation its own.
 *
 * @param leading whether this replica has become the leader
 * @param caches asked once for each reconciled kind
 * @param startWatch starts a watch that only some clusters need, such as that of node labels for HyperNodes
 * @param sshKeys generates a key pair for a job that uses the ssh plugin
 */
public record ControllerEnvironment(
        WriteSink writes,
        BooleanSupplier leading,
        ControllerClock tasks,
        PrimaryCache.Factory caches,
        Consumer<WatchSpec<?>> startWatch,
        ControllerObserver observer,
        Supplier<SshKeyPair> sshKeys) {}
