package io.merapi.controller.core.job;

import static io.merapi.controller.core.TerseJson.json;
import static io.merapi.controller.core.TerseJson.read;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.bus.Action;
import io.merapi.api.bus.CommandTargetKind;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.QueueState;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.QueueStateFacts;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobPlan;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.plugins.SshKeyPair;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.WriteOutcome;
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
final class JobFixture {
    final Map<String, ObjectNode> pods = new TreeMap<>();
    final Map<String, ObjectNode> dependents = new TreeMap<>();
    final List<CommandFacts> commands = new ArrayList<>();
    final List<JobAction> writes = new ArrayList<>();
    final List<EventContent> events = new ArrayList<>();
    /** Any other node is reachable. */
    final Map<String, NodeReachability> nodes = new HashMap<>();

    boolean awaited;
    boolean deleted;
    /** The controller is killed after this many more writes. The last may have taken effect, unknown to it. */
    int writesUntilCrash = -1;

    final JobSnapshot.ClusterLookups surroundings = new JobSnapshot.ClusterLookups(
            new HashMap<>(),
            new HashMap<>(),
            new HashMap<>(),
            new HashSet<>(),
            node -> nodes.getOrDefault(node, NodeReachability.REACHABLE),
            _ -> awaited,
            Set.of("volcano"));
    JobCache memory = new JobCache();
    Instant now = Instant.parse("2026-01-01T00:00:00Z");
    Function<JobAction, WriteOutcome> server = _ -> WriteOutcome.ACCEPTED;
    private final ObjectNode job;
    private ObjectNode podGroup;
    private boolean admitting = true;
    private boolean lingering;
    private int serial;
    private int incarnations = 1;

    private JobFixture(ObjectNode spec) {
        job = json("""
                {metadata: {name: 'j', namespace: 'ns', uid: 'u1', generation: 1, resourceVersion: 'first',
                            creationTimestamp: '2026-01-01T00:00:00Z'}}""");
        job.set("spec", spec);
        surroundings.queues().put("default", new QueueStateFacts("default", "root", QueueState.OPEN, false, false));
    }

    /** {@code settings} are the fields of the spec beside its tasks. */
    static JobFixture job(String settings, String... tasks) {
        return new JobFixture(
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
    static String policy(String event, String action, String... more) {
        return "policies: [{event: '%s', action: '%s'%s}]"
                .formatted(event, action, more.length == 0 ? "" : ", " + more[0]);
    }

    /** Of a job that has not been planned yet. */
    JobFixture copy() {
        return new JobFixture(job.get("spec").deepCopy());
    }

    JobFixture withoutScheduler() {
        admitting = false;
        return this;
    }

    /** From now on, a pod that the controller deletes stays terminating until the test deletes it. */
    JobFixture keepDeletedPodsTerminating() {
        lingering = true;
        return this;
    }

    JobFixture refusing(Class<? extends JobAction> kind, String message) {
        server = action ->
                kind.isInstance(action) ? new WriteOutcome(WriteOutcome.Kind.REFUSED, message) : WriteOutcome.ACCEPTED;
        return this;
    }

    JobFixture accepting() {
        server = _ -> WriteOutcome.ACCEPTED;
        return this;
    }

    JobPlan plan() {
        return memory.plan(Json.MAPPER.convertValue(job, Job.class), surroundings, now);
    }

    /** Plans once and carries the plan out. */
    JobPlan reconcileOnce() {
        JobPlan plan = plan();
        for (JobAction action : plan.actions()) {
            send(action);
            if (--writesUntilCrash == 0) {
                restartController();
                break;
            }
        }
        return plan;
    }

    /** Steps, moving the clock to each wake-up, until nothing is left to do or a minute has passed. */
    JobFixture runUntilIdle() {
        return runFor(Duration.ofMinutes(1));
    }

    /** Lets this much time pass. */
    JobFixture advanceSeconds(int seconds) {
        Instant end = now.plusSeconds(seconds);
        runFor(Duration.ofSeconds(seconds));
        now = end;
        return runFor(Duration.ZERO);
    }

    private JobFixture runFor(Duration time) {
        Instant end = now.plus(time);
        for (int steps = 0; !deleted; steps++) {
            assertThat(steps).as("steps taken to settle").isLessThan(500);
            JobPlan plan = reconcileOnce();
            if (plan.actions().isEmpty()) {
                if (plan.requeueAt() == null || plan.requeueAt().isAfter(end)) {
                    break;
                }
                now = plan.requeueAt();
            }
        }
        return this;
    }

    void send(JobAction action) {
        writes.add(action);
        WriteOutcome writeOutcome = server.apply(action);
        memory.onReply(uid(), action, writeOutcome, now);
        if (writeOutcome.kind() != WriteOutcome.Kind.ACCEPTED) {
            return;
        }
        switch (action) {
            case JobAction.CreatePod pod -> {
                ObjectNode manifest = json(pod.factory().manifest(pod.index()));
                manifest.withObjectProperty("metadata")
                        .put("uid", "pod-" + serial++)
                        .put("creationTimestamp", WireValues.formatTime(now));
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
            case JobAction.DeletePod(JobPodFacts pod)
            when nodes.containsKey(pods.get(pod.name()).at("/spec/nodeName").asText()) -> terminate(pod.name());
            case JobAction.DeletePod(JobPodFacts pod)
            when lingering -> editPod(pod.name(), "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}");
            case JobAction.DeletePod(JobPodFacts pod) -> delete(pod.name());
            case JobAction.CreateDependent create -> {
                ObjectNode manifest = json(Json.text(create.dependent()
                        .manifest(create.owner(), () -> new SshKeyPair("private-" + serial++, "public"))));
                manifest.withObjectProperty("metadata").put("namespace", "ns").put("uid", "object-" + serial++);
                assertThat(dependents.put(create.key(), manifest))
                        .as("earlier %s", create.key())
                        .isNull();
                showCompanion(create.key());
            }
            case JobAction.UpdateDependent update -> {
                MergePatch.apply(
                        dependents.get(update.key()),
                        update.dependent().patch(update.stored().ref().uid()));
                showCompanion(update.key());
            }
            case JobAction.DeleteDependent delete -> deleteDependent(delete.key());
            case JobAction.WriteClaimNames naming -> {
                naming.names()
                        .forEach((position, name) ->
                                job.withObject("/spec/volumes/" + position).put("volumeClaimName", name));
                edit("{spec: {}}");
            }
            case JobAction.DeleteCommand delete -> {
                commands.removeIf(command -> command.ref().equals(delete.command()));
                memory.commandsChanged(List.copyOf(commands));
            }
            case JobAction.DeleteJob _ -> deleted = true;
            case JobAction.CreatePodGroup(PodGroup created) -> {
                podGroup = json(Json.text(created));
                editPodGroup("{metadata: {uid: 'group-%d'}, status: {phase: '%s'}}"
                        .formatted(serial++, admitting ? "Inqueue" : "Pending"));
            }
            case JobAction.UpdatePodGroup update -> editPodGroup(update.patch().toString());
            case JobAction.DeletePodGroup _ -> deletePodGroup();
            case JobAction.MarkForwarded _ -> edit("{metadata: {annotations: {'volcano.sh/job-forwarding': 'true'}}}");
            case JobAction.ConfirmJobExists _ -> {}
            case JobAction.WriteStatus write -> {
                edit("{status: " + write.patch() + "}");
                events.addAll(write.events());
            }
        }
    }

    JobFixture edit(String patch) {
        ObjectNode change = json(patch);
        ObjectNode metadata =
                MergePatch.apply(job, change).withObjectProperty("metadata").put("resourceVersion", "v" + serial++);
        if (change.has("spec")) {
            metadata.put("generation", metadata.path("generation").asLong() + 1);
        }
        return this;
    }

    JobFixture annotate(String key, String value) {
        return edit("{metadata: {annotations: {'%s': %s}}}".formatted(key, Json.text(value)));
    }

    JobFixture command(Action action) {
        return command(action, uid());
    }

    JobFixture command(Action action, String targetUid) {
        String name = "c" + serial++;
        commands.add(new CommandFacts(
                new ObjectRef("ns", name, name),
                now,
                "1",
                CommandTargetKind.JOB,
                new ObjectRef("ns", "j", targetUid),
                action));
        memory.commandsChanged(List.copyOf(commands));
        return this;
    }

    JobFixture addClaim(String name) {
        surroundings.claims().add("ns/" + name);
        memory.claimChanged(name, false);
        return this;
    }

    JobFixture deleteDependent(String key) {
        memory.dependentDeleted(companion(key));
        dependents.remove(key);
        return this;
    }

    private DependentResourceFacts companion(String key) {
        DependentResource.Kind kind = Arrays.stream(DependentResource.Kind.values())
                .filter(each -> key.startsWith(each.key("")))
                .findFirst()
                .orElseThrow();
        return DependentResourceFacts.of(
                        kind, Json.MAPPER.convertValue(dependents.get(key).get("metadata"), ObjectMeta.class))
                .orElseThrow();
    }

    private void showCompanion(String key) {
        DependentResourceFacts fact = companion(key);
        if (fact.kind() == DependentResource.Kind.CLAIM) {
            addClaim(fact.ref().name());
        } else {
            memory.dependentChanged(fact);
        }
    }

    JobFixture exit(String name, int code) {
        return editPod(
                name,
                "{status: {phase: '%s', containerStatuses: [{state: {terminated: {exitCode: %d, finishedAt: '%s'}}}]}}"
                        .formatted(code == 0 ? "Succeeded" : "Failed", code, WireValues.formatTime(now)));
    }

    JobFixture markReady(String... names) {
        Arrays.stream(names)
                .forEach(name -> editPod(
                        name, "{status: {phase: 'Running', conditions: [{type: 'ContainersReady', status: 'True'}]}}"));
        return this;
    }

    /** Starts the pods that have not started, until no more come. */
    JobFixture startPods() {
        while (true) {
            String[] fresh = runUntilIdle().pods.keySet().stream()
                    .filter(name -> !pods.get(name).has("status"))
                    .toArray(String[]::new);
            if (fresh.length == 0) {
                return this;
            }
            markReady(fresh);
        }
    }

    /** Each pod that was ever created, as often as it was. */
    List<String> createdPods() {
        return writes.stream()
                .flatMap(action -> action instanceof JobAction.CreatePod pod ? Stream.of(pod.name()) : Stream.empty())
                .sorted()
                .toList();
    }

    JobFixture editPodGroup(String patch) {
        MergePatch.apply(podGroup, json(patch));
        memory.groupChanged(PodGroupStateFacts.of(podGroup()));
        return this;
    }

    JobFixture editPod(String name, String patch) {
        show(MergePatch.apply(pods.get(name), json(patch)));
        return this;
    }

    JobFixture setPhase(String phase, String... names) {
        Arrays.stream(names).forEach(name -> editPod(name, "{status: {phase: '" + phase + "'}}"));
        return this;
    }

    JobFixture setAllPhases(String phase) {
        return setPhase(phase, pods.keySet().toArray(String[]::new));
    }

    JobFixture runAllPods() {
        return runUntilIdle().setAllPhases("Running").runUntilIdle();
    }

    /** Starts the pod's deletion, with 30 s of grace. */
    JobFixture terminate(String name) {
        return editPod(
                name, "{metadata: {deletionTimestamp: '%s'}}".formatted(WireValues.formatTime(now.plusSeconds(30))));
    }

    /** As under a real kubelet, a running pod that is deleted fails on its way out. */
    JobFixture delete(String name) {
        editPod(name, "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}");
        if (pods.get(name).at("/status/phase").asText().equals("Running")) {
            setPhase("Failed", name);
        }
        pods.remove(name);
        memory.podDeleted(name);
        return this;
    }

    JobFixture deletePodGroup() {
        memory.groupDeleted(PodGroupStateFacts.of(podGroup()));
        podGroup = null;
        return this;
    }

    /** Deletes the job and creates one like it, before the garbage collector has reached the pods. */
    JobFixture recreate() {
        memory.jobDeleted(uid());
        deletePodGroup();
        return edit("{metadata: {uid: 'u%d'}, status: null}".formatted(++incarnations));
    }

    JobFixture restartController() {
        memory = new JobCache();
        pods.values().forEach(this::show);
        dependents.keySet().forEach(this::showCompanion);
        memory.commandsChanged(List.copyOf(commands));
        return podGroup == null ? this : editPodGroup("{}");
    }

    private void show(ObjectNode pod) {
        memory.podChanged(
                JobPodFacts.of(Json.MAPPER.convertValue(pod, PartialPod.class)).orElseThrow());
    }

    String uid() {
        return job.at("/metadata/uid").asText();
    }

    JsonNode job() {
        return job;
    }

    PodGroup podGroup() {
        return podGroup == null ? null : read(PodGroup.class, podGroup.toString());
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

    long countWrites(Class<? extends JobAction> kind) {
        return writes.stream().filter(kind::isInstance).count();
    }
}
