package io.merapi.admission.core.queue;

import static io.merapi.admission.core.Reviews.SETTINGS;
import static io.merapi.admission.core.Reviews.annotated;
import static io.merapi.admission.core.Reviews.applied;
import static io.merapi.admission.core.Reviews.assertClean;
import static io.merapi.admission.core.Reviews.assertOnly;
import static io.merapi.admission.core.Reviews.creating;
import static io.merapi.admission.core.Reviews.job;
import static io.merapi.admission.core.Reviews.object;
import static io.merapi.admission.core.Reviews.patched;
import static io.merapi.admission.core.Reviews.tree;
import static io.merapi.admission.core.Reviews.updating;
import static io.merapi.admission.core.Reviews.with;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.job.JobDefaults;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Review;
import io.merapi.api.Keys;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueueChoiceTest {
    private static final QueueTree TREE = tree(
            object("ml-training", ""),
            with(object("open", ""), "/status/state", "Open"),
            with(object("closed", ""), "/status/state", "Closed"),
            object("org", ""),
            object("team", "parent: org"));
    private static final ObjectNode UNSAID = job("tasks: [{replicas: 1}]");
    private static final ObjectNode DEFAULT = with(UNSAID, "/spec/queue", "default");

    private static Findings choose(String queue, QueueTree tree) {
        var findings = new Findings();
        QueueChoice.check(queue, tree, findings);
        return findings;
    }

    private static String queueIn(Review review) {
        return QueueChoice.named(patched(review.object(), JobDefaults.apply(review, Optional.of("team"), SETTINGS)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"open", "ml-training", "team"})
    void aLeafThatIsOpenOrNotYetMarkedTakesWorkFromMemory(String queue) {
        assertClean(choose(queue, TREE));
        assertThat(choose(queue, TREE).needsFreshQueues()).isFalse();
    }

    @Test
    void workMayWaitForTheDefaultQueueToBeCreated() {
        assertClean(choose("default", new QueueTree(List.of())));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ml-trainig | queue "ml-trainig" does not exist; did you mean "ml-training"?
            zzzzzz     | queue "zzzzzz" does not exist; create it, or choose from default, ml-training, open, team
            closed     | queue "closed" is Closed; only an Open queue takes new work
            org        | queue "org" is a parent, and only leaf queues take work; choose from team
            root       | queue "root" is a parent, and only leaf queues take work; choose from default, ml-training, open, team
            """)
    void aRefusalSaysWhereToGoAndMustBeConfirmed(String queue, String fault) {
        assertThat(choose(queue, TREE).faults()).containsExactly("spec.queue: " + fault);
        assertThat(choose(queue, TREE).needsFreshQueues()).isTrue();
    }

    @Test
    void theNamespaceChoosesWhenTheManifestDoesNot() {
        assertThat(queueIn(creating(with(applied(UNSAID), "/spec/queue", "default"))))
                .isEqualTo("team");
        assertThat(queueIn(creating(with(UNSAID, "/spec/queue", "open")))).isEqualTo("open");
    }

    @Test
    void aStatedDefaultStays() {
        ObjectNode serverSide =
                with(DEFAULT, "/metadata/managedFields", "[{operation: Apply, fieldsV1: {'f:spec': {'f:queue': {}}}}]");

        assertThat(List.of(applied(DEFAULT), serverSide, annotated(DEFAULT, Keys.QUEUE_CHOICE, "default")))
                .allSatisfy(job -> assertThat(queueIn(creating(job))).isEqualTo("default"));
    }

    @Test
    void aDefaultOfUnknownOriginIsReplacedWithAWarning() {
        assertOnly(
                JobDefaults.apply(creating(DEFAULT), Optional.of("team"), SETTINGS)
                        .findings()
                        .warnings(),
                "spec.queue: set to \"team\"");
    }

    @Test
    void anUpdateKeepsTheNamespacesChoiceButNeverMakesIt() {
        assertThat(queueIn(updating(with(UNSAID, "/spec/queue", "team"), DEFAULT)))
                .isEqualTo("team");
        assertThat(queueIn(updating(DEFAULT, DEFAULT))).isEqualTo("default");
    }
}
