package io.merapi.inmemory.store;

/** Who made a write. */
public enum Author {
    SCHEDULER,
    CONTROLLER,
    USER,
    KUBELET,
    /** The garbage collector. */
    COLLECTOR,
    /** The API server itself, and the other controllers of Kubernetes. */
    KUBERNETES
}
