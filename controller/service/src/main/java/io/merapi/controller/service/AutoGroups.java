package io.merapi.controller.service;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.transport.Reply;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.autogroup.AutoGroupAction;
import io.merapi.controller.core.autogroup.AutoGroupPlanner;
import io.merapi.controller.core.autogroup.ForeignGroupCopyPlanner;
import io.merapi.controller.core.autogroup.ForeignPodGroupFacts;
import io.merapi.controller.core.autogroup.MemberPodFacts;
import io.merapi.controller.core.autogroup.RefusalAnnotationPlanner;
import io.merapi.controller.core.autogroup.SucceededPodCounts;
import io.merapi.controller.core.autogroup.WorkloadFacts;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.core.write.WriteOutcome;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the automatic PodGroups and the mirrors. It works by the group's name, and an owner may be of any kind, so it has no primary
 * resource to give the Operator SDK and is driven by the watches directly.
 */
final class AutoGroups {
    private static final Logger LOG = LoggerFactory.getLogger(AutoGroups.class);

    private record Home(String namespace, String group) {
        static Home named(ObjectRef group) {
            return new Home(group.namespace(), group.name());
        }

        static Home ownedBy(String namespace, String ownerUid) {
            return new Home(namespace, AutoGroupPlanner.groupName(ownerUid));
        }
    }

    private record Household(Map<String, MemberPodFacts> members, Expectations<AutoGroupAction> attempts) {}

    /** {@code home} is null until it can be told. */
    private record Sighting(
            MemberPodFacts member,
            long firstNanos,
            @Nullable Home home) {}

    private final Outbox outbox;
    private final Set<String> schedulerNames;
    private final Pacer<Home> pacer;
    private final Failures<Home> failures;
    private final Map<Home, Household> households = new HashMap<>();
    private final Map<Home, WorkloadFacts> workloads = new HashMap<>();
    private final Map<Home, ForeignPodGroupFacts> foreignGroups = new HashMap<>();
    private final Map<Home, PodGroupStateFacts> groups = new HashMap<>();
    private final Map<String, Sighting> pods = new HashMap<>();
    private final SucceededPodCounts succeeded;
    private final Set<String> homeless = new HashSet<>();
    private boolean coschedulingServed;
    private long coschedulingAskedNanos = System.nanoTime();
    private boolean started;

    AutoGroups(Outbox outbox, Set<String> schedulerNames) {
        this.outbox = outbox;
        this.schedulerNames = schedulerNames;
        this.succeeded = new SucceededPodCounts(schedulerNames);
        this.pacer = new Pacer<>(outbox, this::reconcile);
        this.failures = new Failures<>(outbox, this::reconcile);
    }

    boolean answersTo(String schedulerName) {
        return schedulerNames.contains(schedulerName);
    }

    /** To be called once every watch has its first list, and this process leads. */
    synchronized void start() {
        started = true;
        houseTheHomeless();
        Stream.concat(households.keySet().stream(), groups.keySet().stream())
                .toList()
                .forEach(this::reconcile);
    }

    synchronized void podChanged(Pod pod) {
        member(pod).ifPresentOrElse(this::house, () -> removeMember(ObjectRef.of(pod.getMetadata())));
        succeeded.podChanged(pod).ifPresent(job -> resize(pod.getMetadata().getNamespace(), job));
    }

    private void resize(String namespace, String jobUid) {
        Home home = Home.ownedBy(namespace, jobUid);
        WorkloadFacts job = workloads.get(home);
        if (job != null && job.podsLeft() != null) {
            pacer.soon(home, 0);
        }
    }

    private void house(MemberPodFacts memberPodFacts) {
        ObjectRef ref = memberPodFacts.ref();
        Sighting before = pods.get(ref.uid());
        long firstNanos = before == null ? System.nanoTime() : before.firstNanos();
        Home home = memberPodFacts
                .group(
                        workloads.get(Home.ownedBy(ref.namespace(), memberPodFacts.ownerUid())),
                        coscheduling(firstNanos))
                .map(group -> new Home(ref.namespace(), group))
                .orElse(null);
        if (before != null && !Objects.equals(home, before.home())) {
            removeMember(ref);
        }
        pods.put(ref.uid(), new Sighting(memberPodFacts, firstNanos, home));
        if (home == null) {
            homeless.add(ref.uid());
            return;
        }
        Household household = household(home);
        if (memberPodFacts.joined()) {
            household.attempts().clear(ref.uid());
        }
        if (household.members().isEmpty() && lacksItsSize(home)) {
            warn(
                    Pod.class,
                    ref,
                    "its coscheduling PodGroup " + WireValues.quote(memberPodFacts.foreignGroup()) + " does not exist");
        }
        if (before != null && !before.member().refusal().equals(memberPodFacts.refusal())) {
            household.attempts().clear(AutoGroupAction.AnnotateRefusal.keyOf(ref));
        }
        if (!memberPodFacts.equals(household.members().put(ref.uid(), memberPodFacts))) {
            pacer.soon(home, household.members().size());
        }
    }

    /** The CRD may have been installed just before the pod was made, so only a later look can show that it is absent. */
    private MemberPodFacts.CoschedulingCrdState coscheduling(long seenNanos) {
        if (coschedulingServed) {
            return MemberPodFacts.CoschedulingCrdState.SERVED;
        }
        return coschedulingAskedNanos - seenNanos > 0
                ? MemberPodFacts.CoschedulingCrdState.NOT_SERVED
                : MemberPodFacts.CoschedulingCrdState.UNKNOWN;
    }

    private void houseTheHomeless() {
        List.copyOf(homeless).forEach(uid -> house(requireNonNull(pods.get(uid)).member()));
    }

    private Optional<MemberPodFacts> member(Pod pod) {
        try {
            return MemberPodFacts.of(pod, schedulerNames);
        } catch (IllegalArgumentException e) {
            warn(Pod.class, ObjectRef.of(pod.getMetadata()), "cannot make a PodGroup for the pod: " + e.getMessage());
            return Optional.empty();
        }
    }

    synchronized void podDeleted(ObjectRef pod) {
        removeMember(pod);
        succeeded.podDeleted(pod.uid()).ifPresent(job -> resize(pod.namespace(), job));
    }

    private void removeMember(ObjectRef pod) {
        Sighting last = pods.remove(pod.uid());
        homeless.remove(pod.uid());
        Home home = last == null ? null : last.home();
        if (home != null) {
            Household household = household(home);
            household.members().remove(pod.uid());
            household.attempts().clear(pod.uid());
            household.attempts().clear(AutoGroupAction.AnnotateRefusal.keyOf(pod));
            pacer.soon(home, household.members().size());
        }
    }

    synchronized void workloadChanged(WorkloadFacts workloadFacts) {
        Home home = Home.ownedBy(
                workloadFacts.ref().namespace(), workloadFacts.ref().uid());
        if (!workloadFacts.equals(workloads.put(home, workloadFacts))) {
            if (started) {
                houseTheHomeless();
            }
            reconcile(home);
        }
    }

    synchronized void workloadDeleted(ObjectRef workload) {
        workloads.remove(Home.ownedBy(workload.namespace(), workload.uid()));
    }

    synchronized void foreignChanged(ForeignPodGroupFacts group) {
        if (!group.equals(foreignGroups.put(Home.named(group.ref()), group))) {
            reconcile(Home.named(group.ref()));
            List.copyOf(households.keySet()).stream()
                    .filter(home -> Home.named(group.ref()).equals(sizer(home)))
                    .forEach(this::reconcile);
        }
    }

    synchronized void foreignDeleted(ObjectRef ref) {
        foreignGroups.computeIfPresent(
                Home.named(ref), (_, known) -> known.ref().equals(ref) ? null : known);
    }

    synchronized void coschedulingServed(boolean served, long askedAtNanos) {
        coschedulingServed = served;
        coschedulingAskedNanos = askedAtNanos;
        houseTheHomeless();
    }

    synchronized void groupChanged(ObjectRef ref, @Nullable PodGroupStateFacts group) {
        Home home = Home.named(ref);
        if (group == null || group.job() == null) {
            groups.compute(home, (_, _) -> group);
            household(home).attempts().clear(AutoGroupAction.GROUP);
            reconcile(home);
        }
    }

    /** A group that was refused for its queue may now be accepted. */
    synchronized void queueChanged() {
        households.forEach((home, household) -> {
            if (household.attempts().retryAt(AutoGroupAction.GROUP).isPresent()) {
                household.attempts().resetBackoff();
                pacer.soon(home, household.members().size());
            }
        });
    }

    /** Says whether any write was not shown by a watch in time. */
    synchronized boolean sweep(Instant now) {
        List<Home> overdue = households.keySet().stream()
                .filter(home -> !household(home).attempts().expire(now).isEmpty())
                .toList();
        overdue.forEach(this::reconcile);
        return !overdue.isEmpty();
    }

    private synchronized void reconcile(Home home) {
        if (!started) {
            households.computeIfPresent(home, (_, known) -> known.members().isEmpty() ? null : known);
            return;
        }
        Household household = household(home);
        failures.confine(
                home,
                new ObjectRef(home.namespace(), home.group(), ""),
                () -> carryOut(home, household),
                eventContent -> household.members().values().stream()
                        .findAny()
                        .ifPresent(pod -> outbox.record(Pod.class, pod.ref(), eventContent)));
    }

    private void carryOut(Home home, Household household) {
        Expectations<AutoGroupAction> expectations = household.attempts();
        Instant now = outbox.now();
        Collection<MemberPodFacts> members = household.members().values();
        var wanted = new ArrayList<>(plan(home, members));
        wanted.addAll(
                RefusalAnnotationPlanner.plan(members, wanted, expectations.failureMessage(AutoGroupAction.GROUP)));
        for (AutoGroupAction action : wanted) {
            if (expectations.allows(action, now)) {
                expectations.expect(action);
                outbox.send(
                        Lane.DECISIONS,
                        home.namespace() + "/" + home.group(),
                        action,
                        () -> AutoGroupRequests.request(action),
                        reply -> answered(home, action, reply));
            }
        }
        if (wanted.isEmpty()
                && household.members().isEmpty()
                && expectations.pending().isEmpty()) {
            households.remove(home);
        }
    }

    private List<AutoGroupAction> plan(Home home, Collection<MemberPodFacts> members) {
        if (!AutoGroupPlanner.isAutomatic(home.group())) {
            return ForeignGroupCopyPlanner.plan(members, foreignGroups.get(home), groups.get(home));
        }
        WorkloadFacts workloadFacts = workloads.get(home);
        ForeignPodGroupFacts size = foreignGroups.get(sizer(home));
        if (lacksItsSize(home)) {
            return List.of();
        }
        if (workloadFacts != null) {
            workloadFacts = (size == null ? workloadFacts : workloadFacts.sizedAs(size))
                    .withSucceededPods(succeeded.of(workloadFacts.ref().uid()));
        }
        return AutoGroupPlanner.plan(members, workloadFacts, groups.get(home));
    }

    /** The coscheduling group that gives this automatic one its size. */
    private @Nullable Home sizer(Home home) {
        WorkloadFacts workloadFacts = workloads.get(home);
        return workloadFacts == null || workloadFacts.sizedBy().isEmpty()
                ? null
                : new Home(home.namespace(), workloadFacts.sizedBy());
    }

    private boolean lacksItsSize(Home home) {
        Home sizer = sizer(home);
        return coschedulingServed && sizer != null && !foreignGroups.containsKey(sizer);
    }

    private synchronized void answered(Home home, AutoGroupAction action, Reply reply) {
        if (reply.ok()
                && action instanceof AutoGroupAction.Create(var _, ObjectRef sample, EventContent remark)
                && remark != null) {
            outbox.record(Pod.class, sample, remark);
        }
        Household household = households.get(home);
        if (household == null) {
            return;
        }
        Instant now = outbox.now();
        WriteOutcome writeOutcome =
                action instanceof AutoGroupAction.Create ? Outcomes.ofCreation(reply) : Outcomes.ofChange(reply);
        household.attempts().onReply(action, writeOutcome, now).ifPresent(trouble -> {
            switch (action) {
                case AutoGroupAction.Create create ->
                    warn(Pod.class, create.sample(), "cannot create its PodGroup: " + trouble);
                case AutoGroupAction.AddPodToGroup addPodToGroup ->
                    warn(Pod.class, addPodToGroup.pod(), "cannot add it to its PodGroup: " + trouble);
                case AutoGroupAction.AnnotateRefusal note ->
                    warn(Pod.class, note.pod(), "cannot note on it why its PodGroup is refused: " + trouble);
                case AutoGroupAction.Update update ->
                    warn(PodGroup.class, update.group(), "cannot bring it up to date with its owner: " + trouble);
                case AutoGroupAction.Delete delete ->
                    warn(PodGroup.class, delete.group(), "cannot delete it: " + trouble);
            }
        });
        household
                .attempts()
                .retryAt(action.key())
                .ifPresent(at -> outbox.after(Duration.between(now, at), () -> pacer.soon(home, 0)));
    }

    private void warn(Class<? extends HasMetadata> kind, ObjectRef about, String message) {
        LOG.warn("{} {}: {}", kind.getSimpleName(), about, message);
        outbox.record(kind, about, EventContent.warning("PodGroupError", message));
    }

    private Household household(Home home) {
        return households.computeIfAbsent(home, _ -> new Household(new HashMap<>(), new Expectations<>()));
    }
}
