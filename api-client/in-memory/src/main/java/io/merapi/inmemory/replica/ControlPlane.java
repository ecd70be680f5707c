package io.merapi.inmemory.replica;

import io.merapi.inmemory.apiserver.InMemoryApiServer;
import io.merapi.inmemory.clock.VirtualClock;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.store.ObjectStore;

/** The parts of an in-memory cluster that a {@link Replica} connects to. */
public record ControlPlane(VirtualClock clock, ObjectStore store, InMemoryApiServer apiServer, FaultHooks faults) {}
