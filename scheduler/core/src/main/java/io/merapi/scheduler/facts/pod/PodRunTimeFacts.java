package io.merapi.scheduler.facts.pod;

import io.merapi.api.Keys;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.runlimit.RunTimeRecord;
import org.jspecify.annotations.Nullable;

/**
 * The facts that decide whether a limit on running time applies to a pod.
 *
 * @param service whether it belongs to a Deployment, StatefulSet or DaemonSet
 * @param annotation its gang's record as the Binding wrote it, or null. It is kept as text, which the pods share
 */
public record PodRunTimeFacts(boolean service, @Nullable String annotation) {
    public static final PodRunTimeFacts NONE = new PodRunTimeFacts(false, null);

    private static final PodRunTimeFacts SERVICE = new PodRunTimeFacts(true, null);

    /**
     * Kubernetes does not let a false owner reference stand: the garbage collector acts on one to an object that does
     * not exist, and a real owner releases a pod that is not its replica. A pod that was bound as an ordinary one stays
     * one, whatever owner it is given later.
     */
    public static PodRunTimeFacts of(PartialPod pod) {
        boolean service = pod.isService();
        String annotation = pod.isBound() ? pod.metadata().annotations().get(Keys.RUN_TIME) : null;
        if (annotation == null || annotation.isEmpty()) {
            return service ? SERVICE : NONE;
        }
        RunTimeRecord record = service ? RunTimeRecord.fromAnnotation(annotation) : null;
        return new PodRunTimeFacts(service && (record == null || record.coversServices()), annotation.intern());
    }

    public @Nullable RunTimeRecord recordAtBind() {
        return RunTimeRecord.fromAnnotation(annotation);
    }
}
