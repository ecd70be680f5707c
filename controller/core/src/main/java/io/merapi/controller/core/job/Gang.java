package io.merapi.controller.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.Owners;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.scheduling.NetworkTopology;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.PodGroupStatus;
import io.merapi.api.scheduling.SubGroupPolicy;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.SchedulingHints;
import io.merapi.controller.core.Usage;
import io.merapi.controller.core.job.Blueprint.TaskPlan;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The PodGroup that a job needs. Pods that finished and were deleted are taken off its minimums: they never come back, and
 * the scheduler would otherwise wait for them before it placed a replacement for any other.
 */
final class Gang {
    /** kubectl's copy of the whole Job says nothing of the group, and can use up its room for annotations. */
    private static final String LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

    private record Role(TaskPlan task, int replicas, int minimum, List<SubGroupPolicy> subGroups) {}

    private final JobView view;
    private final Part whole;
    private final Part now;

    /** The roles of some of the tasks, and how many of their pods must be placed together. */
    private record Part(List<Role> roles, int minMember) {
        int roleMinimums() {
            return roles.stream().mapToInt(Role::minimum).sum();
        }
    }

    /** The gang is the tasks that may have pods, while the resources that admit it are those of the whole job. */
    Gang(JobView view, Census census, Dependencies dependencies) {
        this.view = view;
        var roles = new ArrayList<Role>();
        var free = new ArrayList<Role>();
        int gone = 0;
        for (TaskCensus counted : census.tasks()) {
            TaskPlan task = counted.task();
            BitSet goneIndexes = counted.finishedAndGone();
            int taskGone = goneIndexes.cardinality();
            roles.add(new Role(
                    task,
                    task.replicas() - taskGone,
                    Math.max(0, task.minimum() - taskGone),
                    SubGroups.of(task, goneIndexes)));
            if (!dependencies.holdsBack(counted)) {
                free.add(roles.getLast());
            }
            gone += taskGone;
        }
        int minimum = view.blueprint().minimum();
        boolean enforced = view.blueprint().enforcesTaskMinimums();
        int floor = enforced ? roles.stream().mapToInt(Role::minimum).sum() : 0;
        this.whole = new Part(roles, Math.max(Math.max(minimum - gone, floor), Math.min(1, minimum)));
        if (free.size() == roles.size()) {
            this.now = whole;
        } else {
            int later = enforced ? floor - free.stream().mapToInt(Role::minimum).sum() : 0;
            int pods = free.stream().mapToInt(Role::replicas).sum();
            this.now = new Part(free, Math.max(Math.min(whole.minMember() - later, pods), Math.min(1, minimum)));
        }
    }

    int minMember() {
        return now.minMember();
    }

    /** The values of {@link GroupFact#FOLLOWED} that the group should have. */
    private Map<String, String> followed() {
        var values = new TreeMap<>(
                SchedulingHints.pick(Wire.map(view.job().getMetadata().getAnnotations()), GroupFact.FOLLOWED));
        values.compute(
                Keys.TASK_SHAPES,
                (_, _) -> view.blueprint()
                        .shapesOf(now.roles().stream().map(Role::task).toList()));
        String estimate = Wire.text(view.blueprint().spec().runningEstimate(), "");
        if (!estimate.isEmpty()) {
            values.put(Keys.RUNNING_ESTIMATE, estimate);
        }
        return values;
    }

    PodGroup manifest() {
        ObjectMeta job = view.job().getMetadata();
        var annotations = new TreeMap<>(Wire.map(job.getAnnotations()));
        annotations.remove(LAST_APPLIED);
        GroupFact.SCHEDULERS_OWN.forEach(annotations::remove);
        GroupFact.FOLLOWED.forEach(annotations::remove);
        annotations.putAll(followed());
        if (view.forwarded()) {
            annotations.put(Keys.JOB_FORWARDING, "true");
        }
        var group = new PodGroup();
        group.getMetadata().setName(job.getName() + "-" + job.getUid());
        group.getMetadata().setNamespace(job.getNamespace());
        group.getMetadata().setLabels(job.getLabels());
        group.getMetadata().setAnnotations(annotations);
        group.getMetadata().setOwnerReferences(List.of(Owners.controlledBy(view.job())));
        JobSpec spec = view.blueprint().spec();
        group.setSpec(spec(spec.queueOrDefault(), spec.networkTopology(), Map.of()));
        group.setStatus(new PodGroupStatus(PodGroupPhase.PENDING.wire(), 0, 0, 0, List.of(), Map.of()));
        return group;
    }

    /** What brings an existing group up to date. Its queue and topology stay as they were created. */
    Optional<ObjectNode> patchFor(GroupFact group) {
        PodGroupSpec stored = group.spec();
        PodGroupSpec wanted = spec(stored.queue(), stored.networkTopology(), stored.otherFields());
        Map<String, String> followed = followed();
        if (wanted.equals(stored) && followed.equals(group.followed())) {
            return Optional.empty();
        }
        ObjectNode patch = Json.object();
        patch.putObject("metadata")
                .put("uid", group.ref().uid())
                .set("annotations", MergePatch.between(group.followed(), followed));
        patch.set("spec", MergePatch.between(stored, wanted));
        return Optional.of(patch);
    }

    private PodGroupSpec spec(
            @Nullable String queue, @Nullable NetworkTopology topology, Map<String, JsonNode> otherFields) {
        var minTaskMember = new LinkedHashMap<String, Integer>();
        now.roles().forEach(role -> minTaskMember.put(role.task().name(), role.minimum()));
        return new PodGroupSpec(
                now.minMember(),
                minTaskMember,
                minimumUsage().asMinResources(),
                queue,
                view.blueprint().spec().priorityClassName(),
                topology,
                now.roles().stream().flatMap(role -> role.subGroups().stream()).toList(),
                otherFields);
    }

    /** Exactly minMember pods: each task's minimum when there is room for those, then others by priority. */
    private Usage minimumUsage() {
        boolean minimumsFirst = whole.minMember() >= whole.roleMinimums();
        int spare = whole.minMember() - (minimumsFirst ? whole.roleMinimums() : 0);
        Map<String, Integer> priorities = view.surroundings().priorities();
        Comparator<Role> byPriority =
                Comparator.comparing(role -> priorities.getOrDefault(role.task().priorityClass(), 0));
        var usage = Usage.NONE;
        for (Role role : whole.roles().stream().sorted(byPriority.reversed()).toList()) {
            int own = minimumsFirst ? role.minimum() : 0;
            int extra = Math.min(spare, role.replicas() - own);
            spare -= extra;
            usage = usage.plus(role.task().usage(), (long) own + extra);
        }
        return usage;
    }
}
