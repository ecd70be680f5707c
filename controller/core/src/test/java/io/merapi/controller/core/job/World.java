package io.merapi.controller.core.job;

import static io.merapi.controller.core.Fixtures.json;
import static io.merapi.controller.core.Fixtures.merge;
import static io.merapi.controller.core.Fixtures.read;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.QueueState;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.Notice;
import io.merapi.controller.core.Outcome;
import io.merapi.controller.core.QueueFact;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** One job named j, the objects around it, and a clock. It carries out plans and reports the results as the watches would. */
final class World {
    final Map<String, ObjectNode> pods = new TreeMap<>();
    final List<JobAction> log = new ArrayList<>();
    final List<Notice> notices = new ArrayList<>();
    final JobView.Surroundings surroundings = new JobView.Surroundings(new HashMap<>(), new HashMap<>());
    JobMemory memory = new JobMemory();
    Instant now = Instant.parse("2026-01-01T00:00:00Z");
    Function<JobAction, Outcome> server = _ -> Outcome.ACCEPTED;
    private final ObjectNode job;
    private ObjectNode group;
    private boolean admitting = true;
    private int serial;

    private World(ObjectNode spec) {
        job = json("""
                {metadata: {name: 'j', namespace: 'ns', uid: 'u1', generation: 1, resourceVersion: 'first',
                            creationTimestamp: '2026-01-01T00:00:00Z'}}""");
        job.set("spec", spec);
        surroundings.queues().put("default", new QueueFact("default", "root", QueueState.OPEN, false, false));
    }

    /** {@code settings} are the fields of the spec beside its tasks. */
    static World job(String settings, String... tasks) {
        return new World(merge(json("{" + settings + "}"), json("{tasks: [" + String.join(",", tasks) + "]}")));
    }

    /** A task of 1-CPU pods. {@code settings} override its fields. */
    static String task(String name, int replicas, String... settings) {
        ObjectNode task = json("{template: {spec: {containers: [{name: 'c', resources: {requests: {cpu: '1'}}}]}}}");
        return merge(task.put("name", name).put("replicas", replicas), json("{" + String.join(",", settings) + "}"))
                .toString();
    }

    World withoutScheduler() {
        admitting = false;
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
        plan.actions().forEach(this::carryOut);
        return plan;
    }

    /** Steps, moving the clock to each wake-up, until nothing is left to do or a minute has passed. */
    World settle() {
        Instant end = now.plusSeconds(60);
        for (int steps = 0; now.isBefore(end); steps++) {
            assertThat(steps).as("steps taken to settle").isLessThan(500);
            JobPlan plan = step();
            if (plan.actions().isEmpty()) {
                if (plan.wakeAt() == null) {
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
                manifest.withObjectProperty("metadata").put("uid", "pod-" + serial++);
                assertThat(pods.put(pod.name(), manifest))
                        .as("earlier pod %s", pod.name())
                        .isNull();
                show(manifest);
            }
            case JobAction.DeletePod(PodFact pod) -> delete(pod.name());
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
        ObjectNode metadata = merge(job, change).withObjectProperty("metadata").put("resourceVersion", "v" + serial++);
        if (change.has("spec")) {
            metadata.put("generation", metadata.path("generation").asLong() + 1);
        }
        return this;
    }

    World editGroup(String patch) {
        merge(group, json(patch));
        memory.groupChanged(GroupFact.of(group()));
        return this;
    }

    World editPod(String name, String patch) {
        show(merge(pods.get(name), json(patch)));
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
        return edit("{metadata: {uid: 'u2'}, status: null}");
    }

    World restartController() {
        memory = new JobMemory();
        pods.values().forEach(this::show);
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
