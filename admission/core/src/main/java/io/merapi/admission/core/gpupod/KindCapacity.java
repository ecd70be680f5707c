package io.merapi.admission.core.gpupod;

import java.util.stream.IntStream;

/**
 * How many copies of a new pod the nodes of one kind of GPU would take.
 *
 * @param now in free capacity
 * @param afterEviction if the pods of a lower priority were gone
 * @param whenEmpty if all pods were gone
 * @param ever if the nodes that are cordoned, not ready or reserved came back too
 * @param backlog the GPUs that would wait for this kind, this pod's included, for each GPU that it has
 */
record KindCapacity(int now, int afterEviction, int whenEmpty, int ever, double backlog) {

    KindCapacity plus(KindCapacity other) {
        return new KindCapacity(
                now + other.now,
                afterEviction + other.afterEviction,
                whenEmpty + other.whenEmpty,
                ever + other.ever,
                Math.min(backlog, other.backlog));
    }

    /** How soon this many pods could start: 0 for now, then one more for each of the other counts, and 4 for never. */
    int delayFor(int pods) {
        return (int) IntStream.of(now, afterEviction, whenEmpty, ever)
                .takeWhile(capacity -> capacity < pods)
                .count();
    }
}
