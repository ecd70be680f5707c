package io.merapi.admission.core.job;

import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.applied;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.job;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.patched;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.queue.QueueSnapshot;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobUpdateTest {
    private static final ObjectNode MANIFEST = job("""
            plugins: {pytorch: []}, policies: [{event: PodFailed, action: AbortJob, timeout: 90s}],
            volumes: [{mountPath: /a, volumeClaim: {}}, {mountPath: /b, volumeClaimName: shared}],
            tasks: [{name: a, replicas: 4, template: {spec: {hostIPC: false, tolerations: [],
              containers: [{env: [{value: '1'}], resources: {requests: {cpu: 500m, memory: 1Gi}}}]}}}]""");
    private static final ObjectNode STORED = stored(MANIFEST);

    private record Outcome(JsonNode spec, List<String> faults) {}

    private static ObjectNode stored(ObjectNode manifest) {
        return patched(manifest, JobDefaults.apply(creating(manifest), Optional.empty(), SETTINGS));
    }

    /** Through both webhooks, in a cluster whose queues are gone: an update must not look at them. */
    private static Outcome send(ObjectNode old, ObjectNode job) {
        ObjectNode defaulted = patched(job, JobDefaults.apply(updating(old, job), Optional.empty(), SETTINGS));
        return new Outcome(
                defaulted.get("spec"),
                JobRules.check(updating(old, defaulted), new QueueSnapshot(List.of()), SETTINGS)
                        .errors());
    }

    @Test
    void theOriginalManifestChangesNothing() {
        ObjectNode old = with(STORED, "/spec/volumes/0/volumeClaimName", "j-pvc-0a1b2c3d4e5f");

        assertThat(send(old, MANIFEST)).isEqualTo(new Outcome(old.get("spec"), List.of()));
    }

    @Test
    void theSchedulerStaysThoughTheDefaultHasChanged() {
        assertThat(send(with(STORED, "/spec/schedulerName", "second"), MANIFEST).faults())
                .isEmpty();
    }

    @Test
    void aJobThatWasNeverDefaultedCanBeScaled() {
        assertThat(send(MANIFEST, with(MANIFEST, "/spec/tasks/0/replicas", "5")).faults())
                .isEmpty();
    }

    @Test
    void noRetriesSurviveAClientThatDropsZeros() {
        ObjectNode old = with(with(STORED, "/spec/maxRetry", "0"), "/spec/tasks/0/maxRetry", "0");

        assertThat(send(old, with(MANIFEST, "/spec/maxRetry", "3"))).isEqualTo(new Outcome(old.get("spec"), List.of()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            /spec/minAvailable                                               | 1
            /spec/priorityClassName                                          | high
            /spec/tasks/0/minAvailable                                       | 2
            /spec/volumes/0/volumeClaimName                                  | made
            /spec/policies/0/timeout                                         | 1m30s
            /spec/tasks/0/policies                                           | []
            /spec/tasks/0/template/metadata                                  | {creationTimestamp: null}
            /spec/tasks/0/template/spec/hostIPC                              | null
            /spec/tasks/0/template/spec/tolerations                          | null
            /spec/tasks/0/template/spec/hostname                             | ''
            /spec/tasks/0/template/spec/containers/0/resources/requests      | {cpu: 0.5, memory: 1024Mi}
            /metadata/labels                                                 | {a: b}
            """)
    void aMutableFieldOrAnEquivalentValueIsAccepted(String pointer, String value) {
        assertThat(send(STORED, with(STORED, pointer, value)).faults()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            /spec/maxRetry                  | 5        | spec.maxRetry: cannot change from 3 to 5; only minAvailable, priorityClassName, runningEstimate,
            /spec/plugins/ssh               | []       | spec.plugins.ssh: cannot change from unset to []
            /spec/policies                  | []       | spec.policies: cannot change from 1 item(s) to 0
            /spec/volumes/1/volumeClaimName | other    | spec.volumes[1].volumeClaimName: cannot change
            /spec/tasks    | [{name: a, replicas: 4}, {}] | spec.tasks: cannot change from 1 item(s) to 2
            /spec/minAvailable              | 5        | spec.minAvailable: 5 must be from 0
            /spec/tasks/0/minAvailable      | 5        | spec.tasks[0].minAvailable: 5 must be from 0
            /spec/tasks/0/replicas          | 100001   | spec.tasks: the replicas add up to 100001
            /spec/tasks/0/template/spec/securityContext             | {runAsUser: 0} | spec.tasks[0].template.spec.securityContext.runAsUser: cannot change from unset to 0
            /spec/tasks/0/template/spec/containers/0/env/0/value    | 1              | spec.tasks[0].template.spec.containers[0].env[0].value: cannot change from "1" to 1
            """)
    void anyOtherChangeIsNamed(String pointer, String value, String error) {
        assertOnly(send(STORED, with(STORED, pointer, value)).faults(), error);
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "2, 2", "8, 4"})
    void defaultedMinimumsFollowReplicasDownButNotUp(String replicas, int minimum) {
        Outcome outcome = send(STORED, with(STORED, "/spec/tasks/0/replicas", replicas));

        assertThat(outcome.faults()).isEmpty();
        assertThat(outcome.spec().findValues("minAvailable"))
                .extracting(JsonNode::asInt)
                .containsExactly(minimum, minimum);
    }

    @ParameterizedTest
    @CsvSource({"/spec/minAvailable, spec.minAvailable", "/spec/tasks/0/minAvailable, spec.tasks[0].minAvailable"})
    void aMinimumInTheManifestDoesNotFollow(String pointer, String field) {
        ObjectNode old = stored(applied(with(MANIFEST, pointer, "4")));

        assertOnly(send(old, with(old, "/spec/tasks/0/replicas", "2")).faults(), field + ": 4 must be from 0");
    }

    @Test
    void aPartitionedTaskScalesByWholePartitions() {
        ObjectNode old = stored(job(
                "tasks: [{replicas: 4, partitionPolicy: {totalPartitions: 2, partitionSize: 2, minPartitions: 2}}]"));
        ObjectNode larger = with(old, "/spec/tasks/0/replicas", "6");

        Outcome outcome = send(
                old,
                with(
                        larger,
                        "/spec/tasks/0/partitionPolicy",
                        "{totalPartitions: 3, partitionSize: 2, minPartitions: 3}"));

        assertThat(outcome.faults()).isEmpty();
        assertThat(outcome.spec().path("minAvailable").asInt()).isEqualTo(6);
        assertOnly(send(old, larger).faults(), "spec.tasks[0].replicas: 6 must equal");
    }

    @Test
    void scalingUpCannotOutgrowThePodNames() {
        ObjectNode old = stored(object("x".repeat(59), "tasks: [{name: a, replicas: 10}]"));

        assertOnly(send(old, with(old, "/spec/tasks/0/replicas", "11")).faults(), "spec.tasks[0].name: the pod name");
    }

    @Test
    void oldErrorsDoNotBlockScalingDown() {
        ObjectNode old = object("v1.2", "plugins: {svc: []}, minSuccess: 200000, tasks: [{replicas: 200000}]");

        assertThat(send(old, with(old, "/spec/tasks/0/replicas", "150000")).faults())
                .isEmpty();
    }

    private static int minimumAfter(ObjectNode old, ObjectNode job) {
        Outcome outcome = send(old, job);
        assertThat(outcome.faults()).isEmpty();
        return outcome.spec().path("minAvailable").asInt(-1);
    }

    @Test
    void aManifestWithAZeroMinimumKeepsItsGangWhenItIsSentAgain() {
        ObjectNode manifest = with(MANIFEST, "/spec/minAvailable", "0");
        ObjectNode old = stored(applied(manifest));
        ObjectNode onServer = with(
                stored(manifest),
                "/metadata/managedFields",
                "[{operation: Apply, fieldsV1: {'f:spec': {'f:minAvailable': {}}}}]");

        assertThat(minimumAfter(stored(manifest), manifest)).as("replaced").isEqualTo(4);
        assertThat(minimumAfter(old, with(old, "/spec/minAvailable", "0")))
                .as("applied")
                .isEqualTo(4);
        assertThat(minimumAfter(onServer, with(onServer, "/spec/minAvailable", "0")))
                .as("applied on the server")
                .isEqualTo(4);
        assertThat(minimumAfter(old, with(old, "/spec/tasks/0/replicas", "2")))
                .as("scaled")
                .isEqualTo(2);
    }

    @Test
    void aStoredZeroMinimumStaysAndAPatchCanSetOne() {
        ObjectNode manifest = applied(with(MANIFEST, "/spec/minAvailable", "0"));
        ObjectNode old = with(stored(manifest), "/spec/minAvailable", "0");

        assertThat(minimumAfter(old, manifest)).isZero();
        assertThat(minimumAfter(old, with(old, "/spec/tasks/0/replicas", "2"))).isZero();
        assertThat(minimumAfter(STORED, with(STORED, "/spec/minAvailable", "0")))
                .isZero();
    }
}
