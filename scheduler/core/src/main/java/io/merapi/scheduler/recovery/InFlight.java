package io.merapi.scheduler.recovery;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.GroupReport;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.plan.Effect;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The writes of earlier plans that the watches have not shown yet. A new model must count on them, or it would bind a pod twice, give its
 * room away, evict others in place of a victim, or take back an admission.
 */
final class InFlight {
    /** By the pod's UID. */
    private final Map<String, Effect.Bind> binds = new LinkedHashMap<>();

    private final Set<String> evictions = new LinkedHashSet<>();
    private final Map<ObjectRef, GroupReport> reports = new HashMap<>();

    void sent(List<Effect> effects) {
        for (Effect effect : effects) {
            switch (effect) {
                case Effect.Bind bind -> binds.put(bind.pod().uid(), bind);
                case Effect.Evict evict -> evict.pods().forEach(pod -> evictions.add(pod.uid()));
                case Effect.ReportGroup report -> reports.put(report.group(), report.report());
                default -> {}
            }
        }
    }

    void observe(Change change) {
        switch (change) {
            case PodFacts pod
            when pod.status() == PodFacts.Status.TERMINATING || pod.isFinished() ->
                forget(pod.ref().uid());
            case PodFacts pod
            when !pod.node().isEmpty() -> binds.remove(pod.ref().uid());
            case Change.PodGone(String uid) -> forget(uid);
            case Change.PodTurnedAway(String uid) -> forget(uid);
            case Change.PodRejected rejection -> observe(rejection.outcome());
            case Change.BindRefused refusal -> binds.remove(refusal.podUid());
            case Change.EvictionFailed(String uid) -> evictions.remove(uid);
            case GroupFacts group -> reports.remove(group.ref(), group.report());
            case Change.GroupGone(ObjectRef group) -> reports.remove(group);
            default -> {}
        }
    }

    private void forget(String pod) {
        binds.remove(pod);
        evictions.remove(pod);
    }

    Effect.@Nullable Bind bindOf(PodFacts pod) {
        return binds.get(pod.ref().uid());
    }

    GroupReport reportOf(GroupFacts group) {
        return reports.getOrDefault(group.ref(), group.report());
    }

    /** For a model that does not know the object yet. It takes a gang's progress from the first status that it sees. */
    Stream<Change> introduce(Change facts) {
        return facts instanceof GroupFacts group && reports.containsKey(group.ref())
                ? Stream.of(new GroupFacts(group.ref(), group.created(), group.terms(), reportOf(group)), group)
                : Stream.of(facts);
    }

    /** Tells the model of the binds and evictions that it does not count on yet. */
    void resume(Cluster model, Instant now) {
        binds.forEach((uid, bind) -> model.pods().resumeBind(uid, bind.node(), bind.queue(), now));
        evictions.forEach(model.pods()::resumeEviction);
    }
}
