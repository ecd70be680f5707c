package io.merapi.admission.core.webhook;

import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.applied;
import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.cronjob.CronJobRules;
import io.merapi.admission.core.job.JobOwnerValidationResult;
import io.merapi.admission.core.job.JobRules;
import io.merapi.admission.core.jobflow.JobFlowRules;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobOwnerRulesTest {
    private static final String TASKS = "tasks: [{name: w, replicas: 2}]";
    private static final ObjectNode CRON = object("c", "schedule: '@daily', jobTemplate: {spec: {" + TASKS + "}}");
    private static final Optional<Map<String, JsonNode>> TEMPLATES =
            Optional.of(Map.of("prepare", yaml(TASKS), "train", yaml(TASKS)));

    private static ValidationResult judge(
            AdmissionRequest request, Function<AdmissionRequest, JobOwnerValidationResult> rules) {
        JobOwnerValidationResult validation = rules.apply(request);
        validation
                .childJobs()
                .forEach(job -> validation
                        .result()
                        .merge(
                                JobRules.check(job.defaulted(request, Optional.empty(), SETTINGS), queues(), SETTINGS),
                                job.toOwnerPath()));
        return validation.result();
    }

    private static ValidationResult cron(AdmissionRequest request) {
        return judge(request, each -> CronJobRules.check(each, Instant.parse("2026-01-01T00:00:00Z")));
    }

    private static ValidationResult flow(String steps) {
        return judge(creating(object("f", "flows: [" + steps + "]")), each -> JobFlowRules.check(each, TEMPLATES));
    }

    @Test
    void validOnesPassWithoutAWarning() {
        assertClean(cron(creating(CRON)));
        assertClean(flow("{name: prepare}, {name: train, dependsOn: {targets: [prepare]}}"));
        assertClean(judge(creating(object("t", TASKS)), JobFlowRules::checkTemplate));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            /spec/schedule                      | '0 25 * * *'         | spec.schedule: "0 25 * * *" is not a schedule
            /spec/schedule                      | TZ=UTC 0 0 * * *     | spec.schedule: a schedule cannot name a time zone
            /spec/timeZone                      | Europe/Pari          | spec.timeZone: "Europe/Pari" is not a time zone such as Europe/Paris or UTC; did you mean "Europe/Paris"?
            /spec/jobTemplate/spec/minAvailable | 3                    | spec.jobTemplate.spec.minAvailable: 3 must be from 0
            /spec/jobTemplate/spec/queue        | gone                 | spec.jobTemplate.spec.queue: queue "gone" does not exist
            /spec/jobTemplate/metadata          | {annotations: {merapi.io/active-deadline: soon}} | spec.jobTemplate.metadata.annotations[merapi.io/active-deadline]:
            /metadata/name                      | aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa   | spec.jobTemplate.spec.tasks[0].name: the pod name
            /metadata/name                      | aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa | metadata.name:
            """)
    void aCronJobsErrorIsNamed(String pointer, String value, String error) {
        assertOnly(cron(creating(with(CRON, pointer, value))).errors(), error);
    }

    @Test
    void theJobsAreCheckedInTheQueueThatTheirOwnerNames() {
        String annotation = "{" + Keys.QUEUE_CHOICE + ": gone}";
        ObjectNode cron = with(CRON, "/metadata/annotations", annotation);
        ObjectNode flow = with(object("f", "flows: [{name: train}]"), "/metadata/annotations", annotation);

        assertOnly(cron(creating(cron)).errors(), "spec.jobTemplate.spec.queue: queue \"gone\" does not exist");
        assertOnly(
                judge(creating(flow), each -> JobFlowRules.check(each, TEMPLATES))
                        .errors(),
                "spec.flows[0], as job \"f-train\": spec.queue: queue \"gone\" does not exist");
        assertClean(cron(creating(
                with(cron, "/spec/jobTemplate/metadata", "{annotations: {" + Keys.QUEUE_CHOICE + ": default}}"))));
    }

    private static List<String> queueWarnings(ObjectNode owner, String queueOfJob) {
        var result = new ValidationResult();
        QueueReferenceRules.warnIfStatedDefaultIsReplaced(owner, object("j", "queue: " + queueOfJob), result);
        return result.warnings();
    }

    @Test
    void aStatedDefaultQueueThatTheJobsWillNotGetIsWarnedOf() {
        ObjectNode stored = with(CRON, "/spec/jobTemplate/spec/queue", "default");

        assertOnly(queueWarnings(applied(stored), "team"), "spec.jobTemplate.spec.queue: \"default\" counts as no");
        assertOnly(queueWarnings(applied(object("t", "queue: default")), "team"), "spec.queue: \"default\" counts");
        assertThat(queueWarnings(applied(stored), "default")).isEmpty();
        assertThat(queueWarnings(with(applied(CRON), "/spec/jobTemplate/spec/queue", "default"), "team"))
                .isEmpty();
    }

    @Test
    void aCronJobCanBeSuspendedWhateverIsWrongWithIt() {
        ObjectNode broken = with(with(CRON, "/spec/jobTemplate/spec/queue", "gone"), "/spec/schedule", "often");

        assertClean(cron(updating(broken, with(broken, "/spec/suspend", "true"))));
    }

    @Test
    void anEditOfACronJobsQueueAnnotationIsValidated() {
        ObjectNode annotated = with(CRON, "/metadata/annotations", "{scheduling.volcano.sh/queue-name: gone}");

        assertOnly(cron(updating(CRON, annotated)).errors(), "spec.jobTemplate.spec.queue: queue \"gone\"");
    }

    @Test
    void aScheduleThatIsNeverDueIsWarnedOf() {
        assertOnly(
                cron(creating(with(CRON, "/spec/schedule", "0 0 31 4 *"))).warnings(), "spec.schedule: is never due");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            {name: train}, {name: train}                                 | spec.flows[1].name: "train" is already the name of spec.flows[0]
            {name: Train}                                                | spec.flows[0].name: "Train" cannot be the name of a JobTemplate
            {name: prepare}, {name: train, dependsOn: {targets: [prep]}} | spec.flows[1].dependsOn.targets[0]: "prep" is not one of prepare, train
            {name: train, dependsOn: {targets: [train]}}                 | spec.flows[0].dependsOn.targets[0]: step "train" cannot depend on itself
            {name: train, patch: {jobSpec: {minAvailable: 3}}}           | spec.flows[0], as job "f-train": spec.minAvailable: 3 must be
            {name: train, dependsOn: {targets: [prepare]}}, {name: prepare, dependsOn: {targets: [train]}} | spec.flows[1].dependsOn.targets: the steps wait for each other in a cycle
            """)
    void aFlowsErrorIsNamed(String steps, String error) {
        assertOnly(flow(steps).errors(), error);
    }

    @Test
    void aFlowMayComeBeforeItsTemplates() {
        ValidationResult result = flow("{name: trian}");

        assertThat(result.allowed()).isTrue();
        assertOnly(
                result.warnings(),
                "spec.flows[0].name: there is no JobTemplate \"trian\" yet, so the step will wait for it; did you mean \"train\"?");
    }

    @Test
    void aTemplateIsValidatedAsAJob() {
        assertOnly(
                judge(creating(object("t", TASKS + ", minSuccess: 3")), JobFlowRules::checkTemplate)
                        .errors(),
                "spec.minSuccess: 3 can never be reached");
    }
}
