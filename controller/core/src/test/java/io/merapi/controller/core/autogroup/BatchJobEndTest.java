package io.merapi.controller.core.autogroup;

import static io.merapi.controller.core.TerseJson.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.merapi.api.Keys;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the PodGroup of a batch/v1 Job is told of the Job's end. */
class BatchJobEndTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Failed    | True  | BackoffLimitExceeded | 2026-03-01T10:00:00Z Failed: why
            Failed    | True  | DeadlineExceeded     | 2026-03-01T10:00:00Z DeadlineExceeded: why
            Suspended | True  | JobSuspended         | 2026-03-01T10:00:00Z Suspended: why
            Suspended | False | JobResumed           |
            Complete  | True  | SuccessPolicy        | 2026-03-01T10:00:00Z Completed: why
            Complete  | True  | CompletionsReached   |
            """)
    void onlyAnEndThatThePodsDoNotShowIsPassedOn(String type, String status, String reason, String annotation) {
        Job job = read(Job.class, """
                {metadata: {uid: 'j'}, spec: {}, status: {conditions: [{type: '%s', status: '%s', reason: '%s',
                 message: 'why', lastTransitionTime: '2026-03-01T10:00:00Z'}]}}""".formatted(type, status, reason));

        assertThat(WorkloadFacts.of(job, false).annotations().get(Keys.WORKLOAD_END))
                .isEqualTo(annotation);
    }
}
