package io.merapi.controller.wiring.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.client.transport.Reply;
import io.merapi.controller.core.write.WriteOutcome;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WriteOutcomesTest {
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
        assertThat(WriteOutcomes.ofCreation(new Reply(status, body)).kind()).isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            200 | {"metadata": {"resourceVersion": "8"}} | ACCEPTED
            200 | {"metadata": {"resourceVersion": "7"}} | REFUSED
            409 | {}                                     | STALE
            """)
    void aPatchMustMakeANewVersion(int status, String body, WriteOutcome.Kind kind) {
        assertThat(WriteOutcomes.ofPatch(new Reply(status, body), "7").kind()).isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            200 | {"metadata": {"uid": "mine"}}                             | ACCEPTED
            200 | {"metadata": {"uid": "successor"}}                        | STALE
            200 | {"metadata": {"uid": "mine", "deletionTimestamp": "now"}} | STALE
            404 | {}                                                        | STALE
            """)
    void onlyTheSameLivingJobIsConfirmed(int status, String body, WriteOutcome.Kind kind) {
        assertThat(WriteOutcomes.ofConfirmation(new Reply(status, body), "mine").kind())
                .isEqualTo(kind);
    }
}
