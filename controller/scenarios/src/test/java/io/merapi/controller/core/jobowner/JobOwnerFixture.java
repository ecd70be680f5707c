package io.merapi.controller.core.jobowner;

import static io.merapi.controller.core.fixture.TerseManifests.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobTemplate;
import io.merapi.client.transport.Reply;
import io.merapi.controller.core.fixture.SteppedController;
import io.merapi.controller.core.fixture.SteppedController.ReconcileResult;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.PlannedWrite;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A CronJob or JobFlow named "p" under a {@link SteppedController}. Its jobs are not reconciled: the test sets their phases. */
public final class JobOwnerFixture<P extends HasMetadata> {
    /** The controller waits this long after a status write before it reconciles the owner again. */
    private static final Duration DELAY_AFTER_STATUS = Duration.ofMillis(500);

    private final SteppedController controller = new SteppedController(ControllerObserver.NONE);
    private final List<String> createdJobs = new ArrayList<>();
    private final Class<P> kind;
    private boolean crashAfterEachWrite;

    /** {@code spec} is the fields of the spec, as terse JSON. */
    public JobOwnerFixture(Class<P> kind, String spec) {
        this.kind = kind;
        controller.put(kind, json("{metadata: {name: 'p', namespace: 'ns', uid: 'p1'}, spec: {" + spec + "}}"));
    }

    public JobOwnerFixture<P> edit(String patch) {
        controller.patch(controller.get(kind, "p"), patch);
        return this;
    }

    public JobOwnerFixture<P> add(JobTemplate template) {
        controller.put(JobTemplate.class, Json.MAPPER.valueToTree(template));
        return this;
    }

    public JobOwnerFixture<P> crashAfterEachWrite(boolean crashes) {
        crashAfterEachWrite = crashes;
        return this;
    }

    /** Reconciles once, and sends none of the writes. */
    public ReconcileResult plan() {
        return controller.reconcile(kind, "p");
    }

    /** Reconciles until there is nothing to write, and returns when the controller wants to reconcile again, or null. */
    public Instant runUntilIdle() {
        for (int reconciles = 0; ; reconciles++) {
            assertThat(reconciles).as("reconciles without becoming idle").isLessThan(100);
            ReconcileResult result = plan();
            if (result.writes().isEmpty()) {
                return result.requeueAt();
            }
            send(result.writes());
        }
    }

    private void send(List<PlannedWrite> writes) {
        for (PlannedWrite write : writes) {
            assertThat(controller.send(write)).matches(Reply::ok);
            if (write instanceof JobOwnerAction.CreateJob create) {
                createdJobs.add(create.name());
            } else if (write instanceof JobOwnerAction.WriteStatus) {
                controller.cluster().clock().runFor(DELAY_AFTER_STATUS);
            }
            if (crashAfterEachWrite) {
                controller.restart();
                return;
            }
        }
    }

    /** Moves the clock without a reconcile. */
    public void skipSeconds(int seconds) {
        controller.cluster().clock().runFor(Duration.ofSeconds(seconds));
    }

    /** Skips to an instant, or to a time such as 01:00:00 on the first day, and only then reconciles. */
    public JobOwnerFixture<P> advanceTo(String time) {
        controller.cluster().clock().runUntil(Instant.parse(time.length() == 8 ? "2026-01-01T" + time + "Z" : time));
        runUntilIdle();
        return this;
    }

    public JobOwnerFixture<P> setJobPhase(String job, String phase) {
        controller.patch(
                controller.get(Job.class, job),
                "{status: {state: {phase: '%s', lastTransitionTime: '%s'}}}"
                        .formatted(phase, WireValues.formatTime(controller.now())));
        runUntilIdle();
        return this;
    }

    public JobOwnerFixture<P> delete(String job) {
        controller.remove(controller.get(Job.class, job));
        runUntilIdle();
        return this;
    }

    public P owner() {
        return controller.get(kind, "p").as(kind).orElseThrow();
    }

    public Job job(String name) {
        return controller.get(Job.class, name).as(Job.class).orElseThrow();
    }

    public Map<String, ObjectNode> jobs() {
        return controller.byName(Job.class);
    }

    /** The name of each job that was ever created, in order. */
    public List<String> createdJobs() {
        return createdJobs;
    }

    public List<EventContent> events() {
        return controller.events();
    }

    public List<String> eventReasons() {
        return events().stream().map(EventContent::reason).toList();
    }
}
