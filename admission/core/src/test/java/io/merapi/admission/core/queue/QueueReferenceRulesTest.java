package io.merapi.admission.core.queue;

import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.annotated;
import static io.merapi.admission.core.AdmissionFixtures.applied;
import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.job;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.patched;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.job.JobDefaults;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueueReferenceRulesTest {
    private static final QueueSnapshot TREE = queues(
            object("ml-training", ""),
            with(object("open", ""), "/status/state", "Open"),
            with(object("closed", ""), "/status/state", "Closed"),
            object("org", ""),
            object("team", "parent: org"));
    private static final ObjectNode UNSAID = job("tasks: [{replicas: 1}]");
    private static final ObjectNode DEFAULT = with(UNSAID, "/spec/queue", "default");

    private static ValidationResult choose(String queue, QueueSnapshot queues) {
        var result = new ValidationResult();
        QueueReferenceRules.check(queue, queues, result);
        return result;
    }

    private static String queueIn(AdmissionRequest request) {
        return QueueReferenceRules.queueNameOf(
                patched(request.object(), JobDefaults.apply(request, Optional.of("team"), SETTINGS)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"open", "ml-training", "team"})
    void aLeafThatIsOpenOrHasNoStateYetIsAcceptedFromTheCache(String queue) {
        assertClean(choose(queue, TREE));
        assertThat(choose(queue, TREE).needsFreshQueues()).isFalse();
    }

    @Test
    void workMayWaitForTheDefaultQueueToBeCreated() {
        assertClean(choose("default", new QueueSnapshot(List.of())));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ml-trainig | queue "ml-trainig" does not exist; did you mean "ml-training"?
            zzzzzz     | queue "zzzzzz" does not exist; create it, or choose from default, ml-training, open, team
            closed     | queue "closed" is Closed; only an Open queue takes new work
            org        | queue "org" is a parent, and only leaf queues take work; choose from team
            root       | queue "root" is a parent, and only leaf queues take work; choose from default, ml-training, open, team
            """)
    void aDenialSuggestsQueuesAndNeedsAFreshList(String queue, String error) {
        assertThat(choose(queue, TREE).errors()).containsExactly("spec.queue: " + error);
        assertThat(choose(queue, TREE).needsFreshQueues()).isTrue();
    }

    @Test
    void theNamespaceChoosesWhenTheManifestDoesNot() {
        assertThat(queueIn(creating(with(applied(UNSAID), "/spec/queue", "default"))))
                .isEqualTo("team");
        assertThat(queueIn(creating(with(UNSAID, "/spec/queue", "open")))).isEqualTo("open");
    }

    @Test
    void theJobsOwnAnnotationGoesBeforeTheNamespaceButAfterTheSpec() {
        ObjectNode job = annotated(DEFAULT, Keys.QUEUE_CHOICE, "open");
        assertThat(queueIn(creating(job))).isEqualTo("open");
        assertThat(queueIn(updating(with(job, "/spec/queue", "open"), job))).isEqualTo("open");
        assertThat(queueIn(creating(with(job, "/spec/queue", "closed")))).isEqualTo("closed");
    }

    @Test
    void aStatedDefaultStays() {
        ObjectNode serverSide =
                with(DEFAULT, "/metadata/managedFields", "[{operation: Apply, fieldsV1: {'f:spec': {'f:queue': {}}}}]");

        assertThat(List.of(applied(DEFAULT), serverSide, annotated(DEFAULT, Keys.QUEUE_CHOICE, "default")))
                .allSatisfy(job -> assertThat(queueIn(creating(job))).isEqualTo("default"));
    }

    @Test
    void takingTheNamespacesQueueDrawsNoWarning() {
        assertThat(queueIn(creating(DEFAULT))).isEqualTo("team");
        assertClean(JobDefaults.apply(creating(DEFAULT), Optional.of("team"), SETTINGS)
                .result());
    }

    @Test
    void anUpdateKeepsTheNamespacesChoiceButNeverMakesIt() {
        assertThat(queueIn(updating(with(UNSAID, "/spec/queue", "team"), DEFAULT)))
                .isEqualTo("team");
        assertThat(queueIn(updating(DEFAULT, DEFAULT))).isEqualTo("default");
    }
}
