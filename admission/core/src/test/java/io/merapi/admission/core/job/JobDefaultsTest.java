package io.merapi.admission.core.job;

import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.job;
import static io.merapi.admission.core.AdmissionFixtures.patched;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.AdmissionResponse;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobDefaultsTest {
    private static ObjectNode defaulted(ObjectNode job) {
        return patched(job, JobDefaults.apply(creating(job), Optional.empty(), SETTINGS));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            tasks: [{}]                                                     | /queue                | "default"
            tasks: [{}], queue: ''                                          | /queue                | "default"
            tasks: [{}]                                                     | /schedulerName        | "volcano"
            tasks: [{}], schedulerName: other                               | /schedulerName        | "other"
            tasks: [{}]                                                     | /maxRetry             | 3
            tasks: [{}], maxRetry: 0                                        | /maxRetry             | 0
            tasks: [{name: a}, {}]                                          | /tasks/1/name         | "default1"
            tasks: [{}]                                                     | /tasks/0/maxRetry     | 3
            tasks: [{maxRetry: 0}]                                          | /tasks/0/maxRetry     | 0
            tasks: [{replicas: 4}]                                          | /tasks/0/minAvailable | 4
            tasks: [{replicas: 4, minAvailable: 0}]                         | /tasks/0/minAvailable | 0
            tasks: [{replicas: 6, partitionPolicy: {minPartitions: 2, partitionSize: 2}}] | /minAvailable | 4
            tasks: [{replicas: 6, partitionPolicy: {partitionSize: 2}}]     | /minAvailable         | 6
            tasks: [{replicas: 4, minAvailable: 1}, {replicas: 2}]          | /minAvailable         | 3
            tasks: [{replicas: 4}, {replicas: 1}], minAvailable: 0          | /minAvailable         | 5
            tasks: [{replicas: 4, minAvailable: 0}, {replicas: 1}], minAvailable: 0 | /minAvailable | 1
            tasks: [{replicas: 4, minAvailable: 0}], minAvailable: 0        | /minAvailable         | 0
            tasks: [{template: {spec: {hostNetwork: true}}}]                | /tasks/0/template/spec/dnsPolicy | "ClusterFirstWithHostNet"
            tasks: [{template: {spec: {hostNetwork: true, dnsPolicy: None}}}] | /tasks/0/template/spec/dnsPolicy | "None"
            tasks: [{template: {spec: {hostNetwork: false}}}]               | /tasks/0/template/spec | {"hostNetwork":false}
            tasks: [{}], plugins: {tensorflow: []}                          | /plugins              | {"tensorflow":[],"svc":[]}
            tasks: [{}], plugins: {pytorch: []}                             | /plugins              | {"pytorch":[],"svc":[]}
            tasks: [{}], plugins: {ray: []}                                 | /plugins              | {"ray":[],"svc":[]}
            tasks: [{}], plugins: {mpi: [], svc: [-x]}                      | /plugins              | {"mpi":[],"svc":["-x"],"ssh":[]}
            tasks: [{}], plugins: {env: []}                                 | /plugins              | {"env":[]}
            """)
    void aFieldGetsItsDefault(String spec, String pointer, String value) {
        assertThat(defaulted(job(spec)).at("/spec" + pointer).toString()).isEqualTo(value);
    }

    @Test
    void thePatchTouchesOnlyWhatIsDefaulted() {
        ObjectNode job = job(
                "queue: q, maxRetry: 1, novel: 1, tasks: [{name: a, replicas: 1, maxRetry: 1, template: {novel: 1}}]");

        assertThat(JobDefaults.apply(creating(job), Optional.empty(), SETTINGS)
                        .patch()
                        .findValuesAsText("path"))
                .containsExactly("/spec/schedulerName", "/spec/tasks/0/minAvailable", "/spec/minAvailable");
    }

    @Test
    void defaultingTwiceAddsNothing() {
        ObjectNode once = defaulted(job("tasks: [{replicas: 2}], plugins: {mpi: []}"));

        assertThat(JobDefaults.apply(creating(once), Optional.empty(), SETTINGS).patch())
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "tasks: 3", "tasks: [{replicas: many}]", "tasks: [null]"})
    void aSpecThatDoesNotFitIsLeftToTheSchema(String spec) {
        AdmissionResponse response = JobDefaults.apply(creating(job(spec)), Optional.empty(), SETTINGS);

        assertClean(response.result());
        assertThat(response.patch()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"[{replicas: -1}]", "[{minAvailable: 2147483647}, {minAvailable: 2147483647}]"})
    void aMinimumOutOfRangeIsNotWritten(String tasks) {
        assertThat(defaulted(job("tasks: " + tasks)).path("spec").has("minAvailable"))
                .isFalse();
    }

    @Test
    void anOversizedJobIsDeniedBeforeAnyDefault() {
        AdmissionResponse response = JobDefaults.apply(
                creating(job("tasks: [{replicas: 99999999999999999999}]")), Optional.empty(), SETTINGS);

        assertOnly(response.result().errors(), "spec.tasks: the replicas add up to 99999999999999999999 pods");
    }

    @Test
    void aZeroMinimumIsReplacedWithAWarningAndAlsoInChildJobs() {
        ObjectNode job = job("tasks: [{replicas: 4}], minAvailable: 0");

        assertOnly(
                JobDefaults.apply(creating(job), Optional.empty(), SETTINGS)
                        .result()
                        .warnings(),
                "spec.minAvailable: 0 means not set, so it is 4");
        assertThat(JobDefaults.defaultedNewJob(creating(job), Optional.empty(), SETTINGS)
                        .at("/spec/minAvailable")
                        .asInt())
                .isEqualTo(4);
    }
}
