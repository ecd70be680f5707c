package io.merapi.cli.simulate;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.GoDurations;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.LostPod;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.kubelet.KubeletPolicy;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.facts.PodFacts;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Tells the in-memory kubelet how long each pod runs. A deleted pod stops at once, unless its node is unreachable. */
final class PodRunTimes implements KubeletPolicy {
    /**
     * The pod annotation with its true run time, as in the sandbox. A runningEstimate is only what the scheduler is
     * told.
     */
    private static final String DURATION = "sandbox.merapi.io/duration";

    private final ClusterSnapshot start;
    private final InMemoryCluster cluster;
    private boolean enabled;
    private Predicate<StoredObject> neverStops = _ -> false;
    private @Nullable Duration defaultDuration;

    PodRunTimes(ClusterSnapshot start, InMemoryCluster cluster) {
        this.start = start;
        this.cluster = cluster;
    }

    /** Until this is called, every pod runs for ever. */
    void enable(@Nullable Duration forJobsWithoutEstimate) {
        enabled = true;
        defaultDuration = forJobsWithoutEstimate;
    }

    void neverStop(Predicate<StoredObject> pods) {
        neverStops = pods;
    }

    @Override
    public Optional<Duration> runTime(StoredObject pod) {
        return enabled ? totalRunTime(pod).map(total -> total.minus(timeSinceBind(pod))) : Optional.empty();
    }

    private Optional<Duration> totalRunTime(StoredObject pod) {
        Optional<StoredObject> group = cluster.store()
                .find(PodGroup.class, StoredObject.key(pod.namespace(), pod.annotation(Keys.GROUP_NAME)));
        boolean isService = JobSummary.ownerJobKey(pod).isEmpty()
                && pod.text("/spec/restartPolicy").equals("Always");
        return parse(pod.annotation(DURATION))
                .or(() -> group.flatMap(own -> parse(own.annotation(Keys.RUNNING_ESTIMATE))))
                .or(() -> group.filter(_ -> !isService).map(_ -> defaultDuration));
    }

    private Duration timeSinceBind(StoredObject pod) {
        return start.factsOf(pod)
                .map(facts ->
                        facts instanceof PodFacts bound ? bound.preemption().boundAt() : null)
                .map(boundAt -> boundAt.until(cluster.clock().instant()))
                .orElse(Duration.ZERO);
    }

    private static Optional<Duration> parse(String text) {
        try {
            return text.isEmpty() ? Optional.empty() : Optional.of(GoDurations.parse(text));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    @Override
    public String vgpuResource() {
        return start.schedulerSettings().vgpuResources().number();
    }

    /** No kubelet confirms a deletion on an unreachable node. Only the controller can remove such a pod. */
    @Override
    public Optional<Duration> stopDelay(StoredObject pod) {
        boolean unreachable = cluster.store()
                .find(Node.class, pod.nodeName())
                .filter(LostPod::isUnreachable)
                .isPresent();
        return unreachable || neverStops.test(pod) ? Optional.empty() : Optional.of(Duration.ZERO);
    }
}
