package io.merapi.api.pod;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EvictionMessageTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            preempted by vcjob/urgent, which has a higher priority               | vcjob/urgent
            preempted by job.batch/a.b in ml, since it agreed to give way        | job.batch/a.b in ml
            reclaimed for deployment/llm in team-a: queue "b" takes back its share | deployment/llm in team-a
            evicted for podgroup/in: its job ran past its runningEstimate        | podgroup/in
            evicted for NodeReservation "a/b"                                    | ''
            the job has run for its time limit of 1h                             | ''
            """)
    void thePreemptorIsReadBack(String text, String preemptor) {
        assertThat(new EvictionMessage(text).preemptor()).isEqualTo(preemptor);
    }
}
