package io.merapi.controller.core.job;

import static io.merapi.controller.core.Fixtures.json;
import static io.merapi.controller.core.Fixtures.read;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.Wire;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.bus.Action;
import io.merapi.api.bus.TargetKind;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.QueueState;
import io.merapi.controller.core.CommandFact;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.Notice;
import io.merapi.controller.core.Outcome;
import io.merapi.controller.core.QueueFact;
import io.merapi.controller.core.plugins.Companion;
import io.merapi.controller.core.plugins.CompanionFact;
import io.merapi.controller.core.plugins.SshKeys;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** One job named j, the objects around it, and a clock. It carries out plans and reports the results as the watches would. */
final class World {
    final Map<String, ObjectNode> pods = new TreeMap<>();
    final Map<String, ObjectNode> companions = new TreeMap<>();
    final List<CommandFact> commands = new ArrayList<>();
    final List<JobAction> log = new ArrayList<>();
    final List<Notice> notices = new ArrayList<>();
    /** Any other node is reachable. */
    final Map<String, NodeState> nodes = new HashMap<>();

    boolean awaited;
    boolean expired;
    /** The controller is killed after this many more writes. The last may have taken effect, unknown to it. */
    int writesUntilCrash = -1;

    final JobView.Surroundings surroundings = new JobView.Surroundings(
            new HashMap<>(),
            new HashMap<>(),
            new HashMap<>(),
            new HashSet<>(),
            node -> nodes.getOrDefault(node, NodeState.REACHABLE),
            _ -> awaited,
            Set.of("volcano"));
    JobMemory memory = new JobMemory();
    Instant now = Instant.parse("2026-01-01T00:00:00Z");
    Function<JobAction, Outcome> server = _ -> Outcome.ACCEPTED;
    private final ObjectNode job;
    private ObjectNode group;
    private boolean admitting = true;
    private boolean lingering;
    private int serial;
    private int incarnations = 1;

    private World(ObjectNode spec) {
        job = json("""
                {metadata: {name: 'j', namespace: 'ns', uid: 'u1', generation: 1, resourceVersion: 'first',
                            creationTimestamp: '2026-01-01T00:00:00Z'}}""");
        job.set("spec", spec);
        surroundings.queues().put("default", new QueueFact("default", "root", QueueState.OPEN, false, false));
    }

    /** {@code settings} are the fields of the spec beside its tasks. */
    static World job(String settings, String... tasks) {
        return new World(
                MergePatch.apply(json("{" + settings + "}"), json("{tasks: [" + String.join(",", tasks) + "]}")));
    }

    /** A task of 1-CPU pods. {@code settings} override its fields. */
    static String task(String name, int replicas, String... settings) {
        ObjectNode task = json("{template: {spec: {containers: [{name: 'c', resources: {requests: {cpu: '1'}}}]}}}");
        return MergePatch.apply(
                        task.put("name", name).put("replicas", replicas), json("{" + String.join(",", settings) + "}"))
                .toString();
    }

    /** A setting of a job or a task. {@code more} is one further field of the policy. */
    static String on(String event, String action, String... more) {
        return "policies: [{event: '%s', action: '%s'%s}]"
                .formatted(event, action, more.length == 0 ? "" : ", " + more[0]);
    }

    /** Of a job that has not been planned yet. */
    World copy() {
        return new World(job.get("spec").deepCopy());
    }

    World withoutScheduler() {
        admitting = false;
        return this;
    }

    /** From now on, a pod that the controller deletes stays terminating until the test deletes it. */
    World withSlowPods() {
        lingering = true;
        return this;
    }

    World refusing(Class<? extends JobAction> kind, String message) {
        server = action -> kind.isInstance(action) ? new Outcome(Outcome.Kind.REFUSED, message) : Outcome.ACCEPTED;
        return this;
    }

    World accepting() {
        server = _ -> Outcome.ACCEPTED;
        return this;
    }

    JobPlan plan() {
        return memory.plan(Json.MAPPER.convertValue(job, Job.class), surroundings, now);
    }

    /** Plans once and carries the plan out. */
    JobPlan step() {
        JobPlan plan = plan();
        for (JobAction action : plan.actions()) {
            carryOut(action);
            if (--writesUntilCrash == 0) {
                restartController();
                break;
            }
        }
        return plan;
    }

    /** Steps, moving the clock to each wake-up, until nothing is left to do or a minute has passed. */
    World settle() {
        return settleWithin(Duration.ofMinutes(1));
    }

    /** Lets this much time pass. */
    World pass(int seconds) {
        Instant end = now.plusSeconds(seconds);
        settleWithin(Duration.ofSeconds(seconds));
        now = end;
        return settleWithin(Duration.ZERO);
    }

    private World settleWithin(Duration time) {
        Instant end = now.plus(time);
        for (int steps = 0; !expired; steps++) {
            assertThat(steps).as("steps taken to settle").isLessThan(500);
            JobPlan plan = step();
            if (plan.actions().isEmpty()) {
                if (plan.wakeAt() == null || plan.wakeAt().isAfter(end)) {
                    break;
                }
                now = plan.wakeAt();
            }
        }
        return this;
    }

    void carryOut(JobAction action) {
        log.add(action);
        Outcome outcome = server.apply(action);
        memory.answered(uid(), action, outcome, now);
        if (outcome.kind() != Outcome.Kind.ACCEPTED) {
            return;
        }
        switch (action) {
            case JobAction.CreatePod pod -> {
                ObjectNode manifest = json(pod.mould().manifest(pod.index()));
                manifest.withObjectProperty("metadata")
                        .put("uid", "pod-" + serial++)
                        .put("creationTimestamp", Wire.time(now));
                assertThat(pods.put(pod.name(), manifest))
                        .as("earlier pod %s", pod.name())
                        .isNull();
                show(manifest);
            }
            case JobAction.ForceDeletePod pod
            when pods.get(pod.name()).get("metadata").has("finalizers") ->
                editPod(pod.name(), "{metadata: {deletionGracePeriodSeconds: 0}}");
            case JobAction.ForceDeletePod pod -> {
                pods.remove(pod.name());
                memory.podDeleted(pod.name());
            }
            case JobAction.DeletePod(PodFact pod)
            when nodes.containsKey(pods.get(pod.name()).at("/spec/nodeName").asText()) -> terminate(pod.name());
            case JobAction.DeletePod(PodFact pod)
            when lingering -> editPod(pod.name(), "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}");
            case JobAction.DeletePod(PodFact pod) -> delete(pod.name());
            case JobAction.CreateCompanion create -> {
                ObjectNode manifest = json(Json.text(create.companion()
                        .manifest(create.owner(), () -> new SshKeys("private-" + serial++, "public"))));
                manifest.withObjectProperty("metadata").put("namespace", "ns").put("uid", "object-" + serial++);
                assertThat(companions.put(create.key(), manifest))
                        .as("earlier %s", create.key())
                        .isNull();
                showCompanion(create.key());
            }
            case JobAction.UpdateCompanion update -> {
                MergePatch.apply(
                        companions.get(update.key()),
                        update.companion().patch(update.stored().ref().uid()));
                showCompanion(update.key());
            }
            case JobAction.DeleteCompanion delete -> deleteCompanion(delete.key());
            case JobAction.NameClaims naming -> {
                naming.names()
                        .forEach((position, name) ->
                                job.withObject("/spec/volumes/" + position).put("volumeClaimName", name));
                edit("{spec: {}}");
            }
            case JobAction.DeleteCommand delete -> {
                commands.removeIf(command -> command.ref().equals(delete.command()));
                memory.commandsChanged(List.copyOf(commands));
            }
            case JobAction.DeleteJob _ -> expired = true;
            case JobAction.CreateGroup(PodGroup created) -> {
                group = json(Json.text(created));
                editGroup("{metadata: {uid: 'group-%d'}, status: {phase: '%s'}}"
                        .formatted(serial++, admitting ? "Inqueue" : "Pending"));
            }
            case JobAction.UpdateGroup update -> editGroup(update.patch().toString());
            case JobAction.DeleteGroup _ -> deleteGroup();
            case JobAction.MarkForwarded _ -> edit("{metadata: {annotations: {'volcano.sh/job-forwarding': 'true'}}}");
            case JobAction.ConfirmJob _ -> {}
            case JobAction.WriteStatus write -> {
                edit("{status: " + write.patch() + "}");
                notices.addAll(write.notices());
            }
        }
    }

    World edit(String patch) {
        ObjectNode change = json(patch);
        ObjectNode metadata =
                MergePatch.apply(job, change).withObjectProperty("metadata").put("resourceVersion", "v" + serial++);
        if (change.has("spec")) {
            metadata.put("generation", metadata.path("generation").asLong() + 1);
        }
        return this;
    }

    World annotate(String key, String value) {
        return edit("{metadata: {annotations: {'%s': %s}}}".formatted(key, Json.text(value)));
    }

    World command(Action action) {
        return command(action, uid());
    }

    World command(Action action, String targetUid) {
        String name = "c" + serial++;
        commands.add(new CommandFact(
                new ObjectRef("ns", name, name),
                now,
                "1",
                TargetKind.JOB,
                new ObjectRef("ns", "j", targetUid),
                action));
        memory.commandsChanged(List.copyOf(commands));
        return this;
    }

    World addClaim(String name) {
        surroundings.claims().add("ns/" + name);
        memory.claimChanged(name, false);
        return this;
    }

    World deleteCompanion(String key) {
        memory.companionDeleted(companion(key));
        companions.remove(key);
        return this;
    }

    private CompanionFact companion(String key) {
        Companion.Kind kind = Arrays.stream(Companion.Kind.values())
                .filter(each -> key.startsWith(each.key("")))
                .findFirst()
                .orElseThrow();
        return CompanionFact.of(
                        kind, Json.MAPPER.convertValue(companions.get(key).get("metadata"), ObjectMeta.class))
                .orElseThrow();
    }

    private void showCompanion(String key) {
        CompanionFact fact = companion(key);
        if (fact.kind() == Companion.Kind.CLAIM) {
            addClaim(fact.ref().name());
        } else {
            memory.companionChanged(fact);
        }
    }

    World exit(String name, int code) {
        return editPod(
                name,
                "{status: {phase: '%s', containerStatuses: [{state: {terminated: {exitCode: %d, finishedAt: '%s'}}}]}}"
                        .formatted(code == 0 ? "Succeeded" : "Failed", code, Wire.time(now)));
    }

    World ready(String... names) {
        Arrays.stream(names)
                .forEach(name -> editPod(
                        name, "{status: {phase: 'Running', conditions: [{type: 'ContainersReady', status: 'True'}]}}"));
        return this;
    }

    /** Starts the pods that have not started, until no more come. */
    World startPods() {
        while (true) {
            String[] fresh = settle().pods.keySet().stream()
                    .filter(name -> !pods.get(name).has("status"))
                    .toArray(String[]::new);
            if (fresh.length == 0) {
                return this;
            }
            ready(fresh);
        }
    }

    /** Each pod that was ever created, as often as it was. */
    List<String> creations() {
        return log.stream()
                .flatMap(action -> action instanceof JobAction.CreatePod pod ? Stream.of(pod.name()) : Stream.empty())
                .sorted()
                .toList();
    }

    World editGroup(String patch) {
        MergePatch.apply(group, json(patch));
        memory.groupChanged(GroupFact.of(group()));
        return this;
    }

    World editPod(String name, String patch) {
        show(MergePatch.apply(pods.get(name), json(patch)));
        return this;
    }

    World phase(String phase, String... names) {
        Arrays.stream(names).forEach(name -> editPod(name, "{status: {phase: '" + phase + "'}}"));
        return this;
    }

    World all(String phase) {
        return phase(phase, pods.keySet().toArray(String[]::new));
    }

    World running() {
        return settle().all("Running").settle();
    }

    /** Starts the pod's deletion, with 30 s of grace. */
    World terminate(String name) {
        return editPod(name, "{metadata: {deletionTimestamp: '%s'}}".formatted(Wire.time(now.plusSeconds(30))));
    }

    /** As under a real kubelet, a running pod that is deleted fails on its way out. */
    World delete(String name) {
        editPod(name, "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}");
        if (pods.get(name).at("/status/phase").asText().equals("Running")) {
            phase("Failed", name);
        }
        pods.remove(name);
        memory.podDeleted(name);
        return this;
    }

    World deleteGroup() {
        memory.groupDeleted(GroupFact.of(group()));
        group = null;
        return this;
    }

    /** Deletes the job and creates one like it, before the garbage collector has reached the pods. */
    World recreate() {
        memory.jobGone(uid());
        deleteGroup();
        return edit("{metadata: {uid: 'u%d'}, status: null}".formatted(++incarnations));
    }

    World restartController() {
        memory = new JobMemory();
        pods.values().forEach(this::show);
        companions.keySet().forEach(this::showCompanion);
        memory.commandsChanged(List.copyOf(commands));
        return group == null ? this : editGroup("{}");
    }

    private void show(ObjectNode pod) {
        memory.podChanged(PodFact.of(Json.MAPPER.convertValue(pod, Pod.class)).orElseThrow());
    }

    String uid() {
        return job.at("/metadata/uid").asText();
    }

    JsonNode job() {
        return job;
    }

    PodGroup group() {
        return group == null ? null : read(PodGroup.class, group.toString());
    }

    JobStatus status() {
        return job.has("status") ? Json.MAPPER.convertValue(job.get("status"), JobStatus.class) : null;
    }

    /** The phase and the reason, as in "Pending Starting". */
    String state() {
        return status().state().phase() + " " + status().state().reason();
    }

    String message() {
        return status().state().message();
    }

    long count(Class<? extends JobAction> kind) {
        return log.stream().filter(kind::isInstance).count();
    }
}
