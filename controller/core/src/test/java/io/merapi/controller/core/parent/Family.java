package io.merapi.controller.core.parent;

import static io.merapi.controller.core.Fixtures.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.Notice;
import io.merapi.controller.core.Outcome;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One object named p that makes jobs, its jobs, and a clock. It carries out plans as the API server would. */
final class Family<P extends HasMetadata> {
    interface Planner<P> {
        ParentPlan plan(P parent, List<Job> jobs, Instant now);
    }

    final Map<String, ObjectNode> jobs = new TreeMap<>();
    final List<String> created = new ArrayList<>();
    final List<Notice> notices = new ArrayList<>();
    Instant now = Instant.parse("2026-01-01T00:00:00Z");
    /** Whether the controller is killed after every write. */
    boolean crashing;

    private final Class<P> kind;
    private final Planner<P> planner;
    private final ObjectNode parent = json(
            "{metadata: {name: 'p', namespace: 'ns', uid: 'p1', resourceVersion: '0', creationTimestamp: '2026-01-01T00:00:00Z'}}");
    private ParentMemory memory = new ParentMemory();
    private int serial;

    Family(Class<P> kind, Planner<P> planner, String spec) {
        this.kind = kind;
        this.planner = planner;
        edit("{spec: {" + spec + "}}");
    }

    Family<P> edit(String patch) {
        MergePatch.apply(parent, json(patch)).withObjectProperty("metadata").put("resourceVersion", "v" + serial++);
        return this;
    }

    P parent() {
        return Json.MAPPER.convertValue(parent, kind);
    }

    Job job(String name) {
        return Json.MAPPER.convertValue(jobs.get(name), Job.class);
    }

    ParentPlan plan() {
        List<Job> children = jobs.keySet().stream().map(this::job).toList();
        return memory.plan(parent(), children, () -> planner.plan(parent(), children, now), now);
    }

    /** Returns when it asks to be woken. */
    Instant settle() {
        for (int steps = 0; ; steps++) {
            assertThat(steps).as("steps taken to settle").isLessThan(100);
            ParentPlan plan = plan();
            notices.addAll(plan.standing());
            if (plan.actions().isEmpty()) {
                return plan.wakeAt();
            }
            plan.actions().stream().limit(crashing ? 1 : Long.MAX_VALUE).forEach(this::carryOut);
            memory = crashing ? new ParentMemory() : memory;
        }
    }

    /** With the controller down meanwhile. */
    Family<P> at(String time) {
        now = Instant.parse(time.length() == 8 ? "2026-01-01T" + time + "Z" : time);
        settle();
        return this;
    }

    Family<P> enter(String job, String phase) {
        MergePatch.apply(
                jobs.get(job),
                json("{status: {state: {phase: '%s', lastTransitionTime: '%s'}}}".formatted(phase, now)));
        settle();
        return this;
    }

    Family<P> delete(String job) {
        jobs.remove(job);
        settle();
        return this;
    }

    List<String> reasons() {
        return notices.stream().map(Notice::reason).toList();
    }

    private void carryOut(ParentAction action) {
        notices.addAll(memory.answered(action, Outcome.ACCEPTED, now));
        switch (action) {
            case ParentAction.CreateJob create -> {
                created.add(create.name());
                jobs.put(
                        create.name(),
                        MergePatch.apply(
                                json(Json.text(create.manifest())),
                                json("{metadata: {namespace: 'ns', uid: 'u%d', creationTimestamp: '%s'}}"
                                        .formatted(serial++, now))));
            }
            case ParentAction.DeleteJob delete -> jobs.remove(delete.job().name());
            case ParentAction.WriteStatus write -> edit("{status: " + write.patch() + "}");
        }
    }
}
