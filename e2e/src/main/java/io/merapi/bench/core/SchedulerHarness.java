package io.merapi.bench.core;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.api.placement.HardwareRequirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.facts.quota.PodQuotaAttributes;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Drives the scheduler's core with a simulated clock, and feeds its writes back to it as a watch with no delay would.
 */
final class SchedulerHarness {
    private final Scheduler scheduler = new Scheduler();
    private Instant now = SyntheticObjects.START;

    List<Effect.Bind> decide(List<? extends Change> changes) {
        return effects(plan(changes, now.plusMillis(1)), Effect.Bind.class);
    }

    Plan plan(List<? extends Change> changes, Instant time) {
        now = time;
        Plan plan = scheduler.decide(changes, now);
        for (Effect.ReportFailure failure : effects(plan, Effect.ReportFailure.class)) {
            throw new IllegalStateException(failure.message(), failure.cause());
        }
        return plan;
    }

    Instant now() {
        return now;
    }

    static <E extends Effect> List<E> effects(Plan plan, Class<E> kind) {
        return plan.effects().stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    /** Returns the PodGroup as the watch would deliver it after this write. */
    static PodGroupFacts afterStatusWrite(PodGroupFacts group, Effect.UpdatePodGroupStatus write) {
        return group.withStatus(write.status());
    }

    /** Throws unless exactly this many pods were bound, since a core that binds fewer would look faster than it is. */
    static List<Effect.Bind> requireBinds(int pods, List<Effect.Bind> binds) {
        if (binds.size() != pods) {
            throw new IllegalStateException(binds.size() + " pods were bound, where " + pods + " should be");
        }
        return binds;
    }

    /**
     * Tells the scheduler that the bound pods are running. {@code created} contains them as they were when pending.
     */
    void reportRunning(List<Effect.Bind> binds, List<Change> created) {
        decide(runningPods(binds, created));
    }

    static List<PodFacts> runningPods(List<Effect.Bind> binds, List<Change> created) {
        Map<ObjectRef, Effect.Bind> byPod = binds.stream().collect(Collectors.toMap(Effect.Bind::pod, bind -> bind));
        return created.stream()
                .filter(PodFacts.class::isInstance)
                .map(PodFacts.class::cast)
                .map(pod -> new PodFacts(
                        pod.ref(),
                        "",
                        pod.group(),
                        requireNonNull(byPod.get(pod.ref())).queue(),
                        requireNonNull(byPod.get(pod.ref())).user(),
                        "",
                        pod.role(),
                        pod.priority(),
                        pod.priorityClass(),
                        pod.created(),
                        new PodNodeRequirements(
                                pod.requirements().requests(),
                                NodeConstraints.NONE,
                                HardwareRequirement.ANY,
                                pod.requirements().cards(),
                                false,
                                null),
                        requireNonNull(byPod.get(pod.ref())).node(),
                        PodFacts.Status.RUNNING,
                        "",
                        null,
                        null,
                        pod.labels(),
                        pod.constraints(),
                        List.of(),
                        PodQuotaAttributes.NONE,
                        pod.preemption(),
                        null,
                        pod.runTime(),
                        pod.vgpu(),
                        pod.anyGpu()))
                .toList();
    }

    /** Returns a deletion for each of the gang's pods, and then one for its PodGroup. */
    static List<Change> deletions(List<Change> gang) {
        return gang.reversed().stream()
                .<Change>map(created -> created instanceof PodFacts pod
                        ? new Change.PodDeleted(pod.ref().uid())
                        : new Change.PodGroupDeleted(((PodGroupFacts) created).ref()))
                .toList();
    }
}
