package io.merapi.admission.core.command;

import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import java.util.ArrayList;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandRulesTest {
    private static final ObjectNode CLOSE =
            yaml("action: CloseQueue, target: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, name: team}");

    @Test
    void theAccessReviewAsksWhetherTheAuthorMayUpdateTheTarget() {
        var asked = new ArrayList<JsonNode>();
        var request = new AdmissionRequest(
                "uid",
                Operation.CREATE,
                "ns",
                CLOSE,
                Json.object(),
                yaml("username: u, groups: [g], extra: {scope: [s]}"),
                true);

        ValidationResult result = CommandRules.check(request, accessReview -> {
            asked.add(accessReview.get("spec"));
            return Optional.of(yaml("allowed: false"));
        });

        assertThat(asked).containsExactly(yaml("""
                user: u, groups: [g], extra: {scope: [s]},
                resourceAttributes: {verb: update, group: scheduling.volcano.sh, version: v1beta1, resource: queues, namespace: '', name: team}"""));
        assertOnly(result.errors(), "target: user \"u\" may not update Queue \"team\"");
    }

    @Test
    void aFailedAccessReviewIsADenial() {
        assertOnly(
                CommandRules.check(creating(CLOSE), _ -> Optional.empty()).errors(),
                "target: the API server did not say");
    }

    @Test
    void anUpdateIsCheckedOnlyIfItChangesTheActionOrTarget() {
        assertClean(CommandRules.check(updating(CLOSE, with(CLOSE, "/reason", "x")), _ -> Optional.empty()));
        assertThat(CommandRules.check(updating(CLOSE, with(CLOSE, "/target/name", "other")), _ -> Optional.empty())
                        .allowed())
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            /action      | AbortJob | action: "AbortJob" is not one of OpenQueue, CloseQueue, SyncQueue
            /target/kind | Pod      | target: must be a Job of batch.volcano.sh/v1alpha1 or a Queue
            /target/name | root     | target.name: the queue "root" cannot be closed
            /target/name | ''       | target.name: is required
            """)
    void aCommandThatCouldNotBeCarriedOutIsDenied(String pointer, String value, String error) {
        assertOnly(
                CommandRules.check(creating(with(CLOSE, pointer, value)), _ -> Optional.of(yaml("allowed: true")))
                        .errors(),
                error);
    }
}
