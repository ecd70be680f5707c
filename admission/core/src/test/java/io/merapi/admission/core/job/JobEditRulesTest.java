package io.merapi.admission.core.job;

import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.applied;
import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.job;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.patched;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.ValidationResult;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Edits of a job's queue, resources and placement, and of the fields that may change at any time. */
class JobEditRulesTest {
    private static final String CPU = "/spec/tasks/0/template/spec/containers/0/resources/requests/cpu";

    private static final QueueSnapshot QUEUES =
            queues(object("team", ""), object("other", ""), with(object("closed", ""), "/status/state", "Closed"));

    private static final ObjectNode MANIFEST = job("""
            volumes: [{mountPath: /a, volumeClaim: {}}],
            tasks: [{name: a, replicas: 2, template: {spec: {restartPolicy: Never, initContainers: [{name: i}],
              containers: [{name: c, image: c, resources: {requests: {cpu: 1}}}]}}}]""");

    /** In its namespace's queue. */
    private static final ObjectNode WAITING = with(
            with(with(stored(MANIFEST), "/metadata/uid", "u"), "/spec/volumes/0/volumeClaimName", "j-pvc-0a1b2c3d4e5f"),
            "/status",
            "{state: {phase: Pending}, pending: 2}");

    private static ObjectNode stored(ObjectNode manifest) {
        return patched(manifest, JobDefaults.apply(creating(manifest), Optional.of("team"), SETTINGS));
    }

    private static ObjectNode defaulted(ObjectNode old, ObjectNode job) {
        return patched(job, JobDefaults.apply(updating(old, job), Optional.of("team"), SETTINGS));
    }

    private static ValidationResult edit(ObjectNode old, String pointer, String value) {
        return edit(old, pointer, value, Optional.of(List.of()));
    }

    private static ValidationResult edit(
            ObjectNode old, String pointer, String value, Optional<List<JsonNode>> boundPods) {
        return JobEditRules.check(
                updating(old, defaulted(old, with(old, pointer, value))),
                request -> JobRules.check(request, QUEUES, SETTINGS),
                () -> boundPods);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /spec/queue                                              | other
            /spec/networkTopology                                    | {mode: hard, highestTierAllowed: 1}
            /spec/tasks/0/template/spec/containers/0/resources       | {limits: {nvidia.com/gpu: 1}}
            /spec/tasks/0/template/spec/initContainers/0/resources   | {requests: {cpu: 2}}
            /spec/tasks/0/template/spec/resources                    | {requests: {cpu: 2}}
            /spec/tasks/0/template/spec/nodeSelector                 | {spot: ''}
            /spec/tasks/0/template/spec/tolerations                  | [{operator: Exists}]
            /spec/tasks/0/template/metadata                          | {annotations: {merapi.io/gpu-kinds: a100}}
            """)
    void aSchedulingFieldMayChangeUntilTheJobStarts(String pointer, String value) {
        assertClean(edit(WAITING, pointer, value));
        assertThat(edit(with(WAITING, "/status/state/phase", "Running"), pointer, value)
                        .errors())
                .isNotEmpty()
                .allMatch(error -> error.contains("the job has started or ended"));
        assertOnly(edit(WAITING, pointer, value, Optional.empty()).errors(), "the job's pods could not be listed");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{state: {phase: Pending}, controlledResources: {merapi.io/started-at: '2026-01-01T00:00:00Z'}}",
                "{state: {phase: Aborted}, conditions: [{status: Running}]}",
                "{state: {phase: Pending}, controlledResources: {merapi.io/finished.a: '0'}}",
                "{state: {phase: Pending}, running: 1}",
                "{state: {phase: Terminated}}"
            })
    void aJobThatHasRunOrEndedStaysInItsQueue(String status) {
        assertOnly(
                edit(with(WAITING, "/status", status), "/spec/queue", "other").errors(), "spec.queue: cannot change");
    }

    @Test
    void aJobThatWasSuspendedBeforeItRanMayMove() {
        assertClean(edit(with(WAITING, "/status", "{state: {phase: Aborted}}"), "/spec/queue", "other"));
    }

    @Test
    void aPodOnANodeCountsBeforeTheStatusShowsIt() {
        JsonNode own = yaml("metadata: {name: j-a-0, ownerReferences: [{uid: u}]}");
        JsonNode ofEarlierJob = yaml("metadata: {name: j-a-0, ownerReferences: [{uid: earlier}]}");

        assertOnly(
                edit(WAITING, CPU, "2", Optional.of(List.of(own))).errors(), "the job has started: its pod \"j-a-0\"");
        assertClean(edit(WAITING, CPU, "2", Optional.of(List.of(ofEarlierJob))));
        assertClean(edit(WAITING, CPU, "1000m", Optional.of(List.of(own))));
    }

    @Test
    void anEditMustPassAsANewJob() {
        assertOnly(edit(WAITING, "/spec/queue", "closed").errors(), "spec.queue: queue \"closed\" is Closed");
        assertOnly(edit(WAITING, "/spec/queue", "othre").errors(), "spec.queue: queue \"othre\" does not exist");
        ObjectNode inClosedQueue = with(WAITING, "/spec/queue", "closed");
        assertOnly(edit(inClosedQueue, CPU, "2").errors(), "spec.queue: queue \"closed\" is Closed");
        assertClean(edit(inClosedQueue, "/spec/queue", "other"));
    }

    @Test
    void whatTheJobRunsNeverChanges() {
        assertOnly(
                edit(WAITING, "/spec/tasks/0/template/spec/containers/0/image", "d")
                        .errors(),
                "spec.tasks[0].template.spec.containers[0].image: cannot change");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Pending", "Running", "Completed"})
    void theEstimateAndTheTtlMayChangeAtAnyTime(String phase) {
        ObjectNode old = with(with(WAITING, "/spec/queue", "closed"), "/status/state/phase", phase);

        assertClean(edit(old, "/spec/runningEstimate", "2h"));
        assertClean(edit(old, "/spec/ttlSecondsAfterFinished", "60"));
        assertOnly(edit(old, "/spec/runningEstimate", "soon").errors(), "spec.runningEstimate: ");
    }

    @Test
    void aPatchToDefaultIsAMoveAndAManifestWithoutAQueueIsNot() {
        ObjectNode wasApplied = stored(applied(MANIFEST));
        ObjectNode moved = with(WAITING, "/spec/queue", "other");
        ObjectNode manifest = with(MANIFEST, "/spec/queue", "default");

        for (ObjectNode old : List.of(WAITING, wasApplied, moved)) {
            assertThat(defaulted(old, with(old, "/spec/queue", "default"))
                            .at("/spec/queue")
                            .asText())
                    .isEqualTo("default");
            assertThat(defaulted(old, manifest).at("/spec/queue").asText()).isEqualTo("team");
            assertThat(defaulted(old, applied(manifest)).at("/spec/queue").asText())
                    .isEqualTo("default");
        }
    }
}
