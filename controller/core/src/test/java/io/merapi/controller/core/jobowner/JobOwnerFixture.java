package io.merapi.controller.core.jobowner;

import static io.merapi.controller.core.TerseJson.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.WriteOutcome;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One object named p that makes jobs, its jobs, and a clock. It carries out plans as the API server would. */
public final class JobOwnerFixture<P extends HasMetadata> {
    public interface Planner<P> {
        JobOwnerPlan plan(P parent, List<Job> jobs, Instant now);
    }

    public final Map<String, ObjectNode> jobs = new TreeMap<>();
    public final List<String> created = new ArrayList<>();
    public final List<EventContent> events = new ArrayList<>();
    public Instant now = Instant.parse("2026-01-01T00:00:00Z");
    /** Whether the controller is killed after every write. */
    public boolean crashAfterEachWrite;

    private final Class<P> kind;
    private final Planner<P> planner;
    private final ObjectNode owner = json(
            "{metadata: {name: 'p', namespace: 'ns', uid: 'p1', resourceVersion: '0', creationTimestamp: '2026-01-01T00:00:00Z'}}");
    private JobOwnerExpectations memory = new JobOwnerExpectations();
    private int serial;

    public JobOwnerFixture(Class<P> kind, Planner<P> planner, String spec) {
        this.kind = kind;
        this.planner = planner;
        edit("{spec: {" + spec + "}}");
    }

    public JobOwnerFixture<P> edit(String patch) {
        MergePatch.apply(owner, json(patch)).withObjectProperty("metadata").put("resourceVersion", "v" + serial++);
        return this;
    }

    public P owner() {
        return Json.MAPPER.convertValue(owner, kind);
    }

    public Job job(String name) {
        return Json.MAPPER.convertValue(jobs.get(name), Job.class);
    }

    public JobOwnerPlan plan() {
        List<Job> children = jobs.keySet().stream().map(this::job).toList();
        return memory.plan(owner(), children, () -> planner.plan(owner(), children, now), now);
    }

    /** Returns when it asks to be woken. */
    public Instant runUntilIdle() {
        for (int steps = 0; ; steps++) {
            assertThat(steps).as("steps taken to settle").isLessThan(100);
            JobOwnerPlan plan = plan();
            events.addAll(plan.blockers());
            if (plan.actions().isEmpty()) {
                return plan.requeueAt();
            }
            plan.actions().stream()
                    .limit(crashAfterEachWrite ? 1 : Long.MAX_VALUE)
                    .forEach(this::carryOut);
            memory = crashAfterEachWrite ? new JobOwnerExpectations() : memory;
        }
    }

    /** With the controller down meanwhile. */
    public JobOwnerFixture<P> advanceTo(String time) {
        now = Instant.parse(time.length() == 8 ? "2026-01-01T" + time + "Z" : time);
        runUntilIdle();
        return this;
    }

    public JobOwnerFixture<P> setJobPhase(String job, String phase) {
        MergePatch.apply(
                jobs.get(job),
                json("{status: {state: {phase: '%s', lastTransitionTime: '%s'}}}".formatted(phase, now)));
        runUntilIdle();
        return this;
    }

    public JobOwnerFixture<P> delete(String job) {
        jobs.remove(job);
        runUntilIdle();
        return this;
    }

    public List<String> eventReasons() {
        return events.stream().map(EventContent::reason).toList();
    }

    private void carryOut(JobOwnerAction action) {
        events.addAll(memory.onReply(action, WriteOutcome.ACCEPTED, now));
        switch (action) {
            case JobOwnerAction.CreateJob create -> {
                created.add(create.name());
                jobs.put(
                        create.name(),
                        MergePatch.apply(
                                json(Json.text(create.manifest())),
                                json("{metadata: {namespace: 'ns', uid: 'u%d', creationTimestamp: '%s'}}"
                                        .formatted(serial++, now))));
            }
            case JobOwnerAction.DeleteJob delete -> jobs.remove(delete.job().name());
            case JobOwnerAction.WriteStatus write -> edit("{status: " + write.patch() + "}");
        }
    }
}
