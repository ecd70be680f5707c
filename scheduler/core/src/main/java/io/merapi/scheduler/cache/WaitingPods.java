package io.merapi.scheduler.cache;

import java.util.List;

/**
 * What tells a queue's waiting pods apart in its demand.
 *
 * @param shapes the shapes that such a pod could have. It has several if its kind of GPU is open
 */
public record WaitingPods(List<Shape> shapes, NodeReservationAccess access) {}
