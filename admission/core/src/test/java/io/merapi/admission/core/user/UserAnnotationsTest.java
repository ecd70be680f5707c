package io.merapi.admission.core.user;

import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.annotated;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.patched;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.job.JobDefaults;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.Operation;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Users;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UserAnnotationsTest {
    private static final String CONTROLLER = "system:serviceaccount:merapi-system:merapi-controller";
    private static final Instant NOW = Instant.parse("2026-03-01T10:00:00Z");

    @ParameterizedTest
    @ValueSource(strings = {"CronJob", "JobFlow", "JobTemplate", "PodGroup"})
    void theSubmitterReplacesAnyGivenUser(String kind) {
        ObjectNode forged = annotated(annotated(of(kind), Keys.USER, "user-b"), Keys.EDITED_BY, "user-b");

        assertThat(admit("user-a", null, forged)).isEqualTo(annotated(of(kind), Keys.USER, "user-a"));
    }

    @Test
    void aJobGetsItsUserAndItsDefaultsInOnePatch() {
        ObjectNode job = object("j", "tasks: [{replicas: 1}]");

        AdmissionResponse response = UserDefaults.before(
                each -> JobDefaults.apply(each, Optional.of("team"), SETTINGS), request("user-a", null, job), SETTINGS);

        assertThat(userOf(patched(job, response))).isEqualTo("user-a");
        assertThat(patched(job, response).at("/spec/queue").asText()).isEqualTo("team");
    }

    @ParameterizedTest
    @CsvSource({
        "PodGroup, " + CONTROLLER + ", user-b",
        "Job, " + CONTROLLER + ", user-b",
        "Job, system:serviceaccount:ns:merapi-controller, system:serviceaccount:ns:merapi-controller",
        "Job, system:serviceaccount:ci:deploy, system:serviceaccount:ci:deploy",
        "PodGroup, system:serviceaccount:ns:spark, system:serviceaccount:ns:spark",
        "PodGroup, system:serviceaccount:ns-2:operator, ''"
    })
    void onlyTheControllerPassesAUserOnAndAnOperatorsGroupHasNone(String kind, String client, String recorded) {
        assertThat(userOf(admit(client, null, annotated(of(kind), Keys.USER, "user-b"))))
                .isEqualTo(recorded);
    }

    @ParameterizedTest
    @ValueSource(strings = {"user-a", "user-b", CONTROLLER})
    void nobodyChangesRemovesOrAddsAUser(String client) {
        ObjectNode stored = annotated(of("Job"), Keys.USER, "user-a");

        assertThat(admit(client, stored, of("Job"))).isEqualTo(stored);
        assertThat(admit(client, stored, annotated(stored, Keys.USER, "user-b")))
                .isEqualTo(stored);
        assertThat(admit(client, stored, annotated(stored, Keys.EDITED_BY, "user-b")))
                .isEqualTo(stored);
        assertThat(userOf(admit(client, of("Job"), stored))).isEmpty();
    }

    @Test
    void onlyAValueThatIsIgnoredGetsAWarning() {
        ObjectNode stored = annotated(of("Job"), Keys.USER, "user-a");

        assertOnly(
                protect("user-b", null, stored).result().warnings(),
                "metadata.annotations[merapi.io/user]: the given value is ignored");
        assertThat(protect("user-a", null, stored).result().warnings()).isEmpty();
        assertThat(protect("user-b", stored, of("Job")).result().warnings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "CronJob, /spec/jobTemplate, true",
        "CronJob, /spec/schedule, true",
        "CronJob, /spec/suspend, false",
        "JobFlow, /spec/flows, true",
        "JobFlow, /spec/jobRetainPolicy, false",
        "JobTemplate, /spec/tasks, true"
    })
    void whoeverChangesWhatAnOwnerRunsIsRecordedBesideItsSubmitter(String kind, String field, boolean recorded) {
        ObjectNode stored = annotated(of(kind), Keys.USER, "user-a");
        ObjectNode edited = with(stored, field, "changed");

        assertThat(admit("user-b", stored, edited))
                .isEqualTo(
                        recorded
                                ? annotated(annotated(edited, Keys.EDITED_BY, "user-b"), Keys.EDITED_AT, NOW.toString())
                                : edited);
    }

    @Test
    void longNamesAreShortenedAndStayDistinct() {
        String first = userOf(admit("u".repeat(5_000) + "a", null, of("PodGroup")));

        assertThat(first)
                .hasSize(Users.MAX_LENGTH)
                .isNotEqualTo(userOf(admit("u".repeat(5_000) + "b", null, of("PodGroup"))));
    }

    private static ObjectNode of(String kind) {
        return object("x", "").put("kind", kind);
    }

    private static String userOf(ObjectNode object) {
        return object.at("/metadata/annotations").path(Keys.USER).asText();
    }

    /** Runs both webhooks, in the chart's order. */
    private static ObjectNode admit(String client, ObjectNode stored, ObjectNode given) {
        ObjectNode kept = patched(given, protect(client, stored, given));
        return patched(kept, UserDefaults.apply(request(client, stored, kept), SETTINGS, NOW));
    }

    private static AdmissionResponse protect(String client, ObjectNode stored, ObjectNode given) {
        return UserProtection.apply(request(client, stored, given), SETTINGS);
    }

    private static AdmissionRequest request(String client, ObjectNode stored, ObjectNode given) {
        return new AdmissionRequest(
                "uid",
                stored == null ? Operation.CREATE : Operation.UPDATE,
                "ns",
                given,
                stored == null ? Json.object() : stored,
                Json.object().put("username", client),
                true);
    }
}
