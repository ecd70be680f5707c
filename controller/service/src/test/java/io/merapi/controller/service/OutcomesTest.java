package io.merapi.controller.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.client.transport.Reply;
import io.merapi.controller.core.write.WriteOutcome;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutcomesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            201 | {}                          | ACCEPTED
            409 | {"reason": "AlreadyExists"} | EXISTS
            409 | {"reason": "Conflict"}      | FAILED
            403 | {"reason": "Forbidden"}     | REFUSED
            404 | {"reason": "NotFound"}      | REFUSED
            429 | Too many requests           | FAILED
            0   | Connection refused          | FAILED
            """)
    void aCreationIsJudgedByStatusAndReason(int status, String body, WriteOutcome.Kind kind) {
        assertThat(Outcomes.ofCreation(new Reply(status, body)).kind()).isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            200 | {"metadata": {"resourceVersion": "8"}} | ACCEPTED
            200 | {"metadata": {"resourceVersion": "7"}} | REFUSED
            409 | {}                                     | OVERTAKEN
            """)
    void aPatchMustMakeANewVersion(int status, String body, WriteOutcome.Kind kind) {
        assertThat(Outcomes.ofPatch(new Reply(status, body), "7").kind()).isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            200 | {"metadata": {"uid": "mine"}}                             | ACCEPTED
            200 | {"metadata": {"uid": "successor"}}                        | OVERTAKEN
            200 | {"metadata": {"uid": "mine", "deletionTimestamp": "now"}} | OVERTAKEN
            404 | {}                                                        | OVERTAKEN
            """)
    void onlyTheSameLivingJobIsConfirmed(int status, String body, WriteOutcome.Kind kind) {
        assertThat(Outcomes.ofConfirmation(new Reply(status, body), "mine").kind())
                .isEqualTo(kind);
    }
}
