package io.merapi.simulation;

/** Who made a write. */
enum Actor {
    SCHEDULER,
    CONTROLLER,
    USER,
    KUBELET,
    COLLECTOR,
    /** Its other controllers, and the API server itself. */
    KUBERNETES
}
