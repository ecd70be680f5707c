package io.merapi.admission.core.queuepolicy;

import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.job;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.queue.QueueValidationFacts;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import io.merapi.api.labels.Requirement;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.queuepolicy.QueuePolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WorkloadPolicyRulesTest {
    /** Whole NVIDIA cards, and one that four pods share. */
    private static final NodeInventory NODES = new NodeInventory(
            List.of(
                    new NodeCapacityFacts(
                            Map.of(Requirement.NODE_NAME, "whole"), List.of(), Map.of("nvidia.com/gpu", 8L)),
                    new NodeCapacityFacts(
                            Map.of("nvidia.com/gpu.replicas", "4"), List.of(), Map.of("nvidia.com/gpu.shared", 4L))),
            Map.of());

    private final List<PolicyRules> policies = new ArrayList<>();
    private Map<String, String> labels = Map.of("team", "speech");

    WorkloadPolicyRulesTest() {
        policy("vision", "namespaceSelector: {matchLabels: {team: vision}}");
        policy("speech", """
                namespaceSelector: {matchLabels: {team: speech}}, priorityClasses: [low],
                perUser: {capability: {merapi.io/gpu: 4, cpu: 10}}""");
    }

    private void policy(String name, String spec) {
        policies.add(PolicyRules.of(Json.MAPPER.convertValue(object(name, spec), QueuePolicy.class)));
    }

    private QueueSnapshot queues() {
        return new QueueSnapshot(
                Stream.of(
                                object("default", ""),
                                object("speech", ""),
                                object("vision", ""),
                                object("vision-train", "parent: vision"))
                        .map(QueueValidationFacts::of)
                        .toList(),
                policies);
    }

    private WorkloadPolicyRules rules(AdmissionRequest request) {
        return new WorkloadPolicyRules(request, queues(), labels, "standard", () -> NODES);
    }

    private ValidationResult create(String spec) {
        return rules(creating(job(spec))).checkJob(SETTINGS);
    }

    private ValidationResult update(ObjectNode job, String pointer, String value) {
        return rules(updating(job, with(job, pointer, value))).checkJob(SETTINGS);
    }

    private static String task(String fields, String pod) {
        return "{%s, template: {spec: {%s}}}".formatted(fields, pod);
    }

    private static String limits(String resources) {
        return "containers: [{name: c, resources: {limits: {%s}}}]".formatted(resources);
    }

    @Test
    void anAncestorsSelectorRefusesTheNamespaceAndNamesTheQueuesThatItMayUse() {
        assertThat(create("queue: vision-train").errors())
                .singleElement()
                .asString()
                .startsWith("spec.queue: namespace \"ns\" may not use queue \"vision-train\": QueuePolicy \"vision\"")
                .endsWith("it may use default, speech");
        assertClean(create("queue: speech"));
    }

    @Test
    void aMissingQueueIsNotCorrectedToOneThatTheNamespaceMayNotUse() {
        var result = new ValidationResult();
        QueueReferenceRules.check("vision-trian", queues().forNamespace(labels), result);

        assertThat(result.errors()).singleElement().asString().endsWith("choose from default, speech");
    }

    @Test
    void aClassMustBeListedOrBeTheDefaultAlsoInATemplate() {
        assertClean(create("queue: speech, priorityClassName: low"));
        assertClean(create("queue: speech, priorityClassName: standard"));
        assertOnly(create("queue: speech, priorityClassName: high").errors(), "spec.priorityClassName: QueuePolicy");
        assertOnly(
                create("queue: speech, tasks: [%s]".formatted(task("replicas: 1", "priorityClassName: high")))
                        .errors(),
                "spec.tasks[0].template.spec.priorityClassName: ");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            | replicas: 4                  | nvidia.com/gpu: 1        |
            | replicas: 5                  | nvidia.com/gpu: 1        | 5 merapi.io/gpu
            | replicas: 3                  | merapi.io/gpu: 2         | 6 merapi.io/gpu
            | replicas: 9, minAvailable: 4 | nvidia.com/gpu: 1        |
            minAvailable: 2, | replicas: 9 | nvidia.com/gpu: 2        |
            minAvailable: 3, | replicas: 9 | nvidia.com/gpu: 2        | 6 merapi.io/gpu
            | replicas: 8                  | nvidia.com/gpu.shared: 1 |
            | replicas: 8                  | merapi.io/gpu: 1         |
            | replicas: 3                  | cpu: 3500m               | 10500m cpu
            """)
    void onlyAMinimumThatCanNeverFitAUsersCapabilityIsRefused(String job, String task, String each, String need) {
        List<String> errors = create(
                        "queue: speech, %s tasks: [%s]".formatted(job == null ? "" : job, task(task, limits(each))))
                .errors();

        assertThat(errors).hasSize(need == null ? 0 : 1).allMatch(error -> error.contains("need " + need + ", and"));
    }

    @Test
    void tasksThatRunOneAfterAnotherAreNotAddedUp() {
        String first = task("name: a, replicas: 4", limits("nvidia.com/gpu: 1"));

        assertClean(create("queue: speech, tasks: [%s, %s]"
                .formatted(first, task("name: b, replicas: 4, dependsOn: {name: [a]}", limits("nvidia.com/gpu: 1")))));
        assertOnly(
                create("queue: speech, tasks: [%s, %s]"
                                .formatted(first, task("name: b, replicas: 4", limits("nvidia.com/gpu: 1"))))
                        .errors(),
                "spec.tasks: the pods that must start together need 8");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            schedulerName: other, |                      | spec.schedulerName
                                  | schedulerName: other | spec.tasks[0].template.spec.schedulerName
            schedulerName: other, | nodeName: n0         | spec.schedulerName
            """)
    void aSelectedNamespaceCannotBypassTheSchedulerEvenInAnOpenQueue(String job, String pod, String field) {
        String spec = "%s tasks: [%s]".formatted(job == null ? "" : job, task("replicas: 1", pod == null ? "" : pod));

        assertOnly(create(spec).errors(), field + ": ");

        labels = Map.of();
        assertClean(create(spec));

        policy("default", "runTime: {max: 1h}");
        assertOnly(create(spec).errors(), field + ": ");
    }

    @Test
    void aTemplateMayNameItsNodeBecauseOurSchedulerStillBindsThePod() {
        labels = Map.of("team", "vision");
        policy("default", "runTime: {max: 1h}");

        assertClean(create("tasks: [%s]".formatted(task("replicas: 1", "nodeName: n0"))));
    }

    @Test
    void aJobFromBeforeThePolicyStaysEditableButCannotGetWorse() {
        labels = Map.of("team", "vision");
        ObjectNode job = job("queue: speech, priorityClassName: high, schedulerName: other, tasks: [%s]"
                .formatted(task("replicas: 8", limits("nvidia.com/gpu: 1"))));

        assertClean(update(job, "/metadata/annotations/a", "b"));
        assertClean(update(job, "/spec/tasks/0/replicas", "6"));
        assertClean(update(job, "/spec/priorityClassName", "low"));
        assertOnly(update(job, "/spec/priorityClassName", "higher").errors(), "spec.priorityClassName");
        assertThat(update(job, "/spec/tasks/0/replicas", "9").errors()).hasSize(2);
    }

    @Test
    void aPodGroupThatMovesIsJudgedByAllRulesOfItsNewQueue() {
        ObjectNode group = object("g", "priorityClassName: high, minResources: {requests.nvidia.com/gpu: 5}");

        assertClean(rules(creating(group)).checkPodGroup());
        assertThat(rules(updating(group, with(group, "/spec/queue", "speech")))
                        .checkPodGroup()
                        .errors())
                .extracting(error -> error.substring(0, error.indexOf(':')))
                .containsExactly("spec.priorityClassName", "spec.minResources");
    }

    @Test
    void aPolicyThatCannotBeReadClosesItsQueues() {
        policy("root", "runTime: {max: soon}");

        assertOnly(create("queue: speech").errors(), "spec.queue: queue \"speech\" takes no work until its policy");
    }

    private static ObjectNode stating(ObjectNode object, String limit) {
        object.withObject("/metadata/annotations").put("merapi.io/active-deadline", limit);
        return object;
    }

    @Test
    void aJobThatRunsWithoutTheLimitMayShrinkButNotGrow() {
        ObjectNode job = job("tasks: [" + task("replicas: 2", "") + "]");
        job.withObject("/status").put("running", 2);
        assertClean(update(job, "/spec/tasks/0/replicas", "3"));
        policy("root", "runTime: {max: 72h}");

        assertClean(update(job, "/spec/tasks/0/replicas", "1"));
        assertThat(update(job, "/spec/tasks/0/replicas", "3").errors())
                .singleElement()
                .asString()
                .startsWith("spec.tasks[0].replicas: may not grow, because the job began before the time limit");

        ObjectNode suspended = job.deepCopy();
        suspended.withObject("/status").remove("running");
        assertClean(update(suspended, "/spec/tasks/0/replicas", "3"));
        job.withObject("/status/controlledResources").put("merapi.io/run-time", "{}");
        assertClean(update(job, "/spec/tasks/0/replicas", "3"));
    }

    @Test
    void aStatedLimitAboveAnAncestorsMaxIsRefused() {
        policy("root", "runTime: {max: 72h}");
        policy("default", "runTime: {max: 100h}");
        String refusal = "metadata.annotations[merapi.io/active-deadline]: \"73h\" is more than the 72h0m0s that"
                + " QueuePolicy \"root\" lets a job run";

        assertClean(rules(creating(stating(job(""), "72h"))).checkJob(SETTINGS));
        assertOnly(rules(creating(stating(job(""), "73h"))).checkJob(SETTINGS).errors(), refusal);
        assertOnly(
                rules(updating(job(""), stating(job(""), "73h")))
                        .checkJob(SETTINGS)
                        .errors(),
                refusal);
        assertOnly(
                rules(creating(stating(object("g", "minMember: 1"), "73h")))
                        .checkPodGroup()
                        .errors(),
                refusal);
    }

    @ParameterizedTest
    @CsvSource({"100h, true", "90h, true", "101h, false"})
    void aLimitFromBeforeTheMaxMayStayOrShrink(String limit, boolean allowed) {
        policy("default", "runTime: {max: 72h}");

        assertThat(rules(updating(stating(job(""), "100h"), stating(job(""), limit)))
                        .checkJob(SETTINGS)
                        .allowed())
                .isEqualTo(allowed);
    }

    @Test
    void anEstimateAboveTheMaxIsAWarning() {
        policy("default", "runTime: {max: 72h}");

        ValidationResult result = create("runningEstimate: 100h");

        assertThat(result.errors()).isEmpty();
        assertOnly(result.warnings(), "spec.runningEstimate: \"100h\" is more than the 72h0m0s");
    }
}
