package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.job.PodTemplateRules;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.MalformedReviewException;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.webhook.Webhook;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.fuzz.contract.HangTimeout;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Sends admission the costliest requests that fit its 3 MiB body limit. The JSON here is written with single quotes.
 */
@HangTimeout
class HostileReviewTest {
    private static String object(String spec) {
        return ("{'metadata':{'name':'j'},'spec':{" + spec + "}}").replace('\'', '"');
    }

    private static String annotated(String key, String value) {
        return object("'tasks':[{}]").replace("\"j\"", "\"j\",\"annotations\":" + Json.text(Map.of(key, value)));
    }

    private static String withTemplate(String template) {
        return object("'tasks':[{'name':'t','replicas':1,'template':{" + template + "}}]");
    }

    private static JsonNode response(Webhook webhook, byte[] body) throws MalformedReviewException {
        assertThat(body.length).isLessThanOrEqualTo(3 << 20);
        return AdmissionReviews.response(webhook, body);
    }

    private static String refusal(Webhook webhook, String object) throws MalformedReviewException {
        return response(webhook, AdmissionReviews.createRequest(object))
                .at("/status/message")
                .asText();
    }

    @ParameterizedTest
    @EnumSource
    void theSeedsAreValid(Webhook webhook) throws MalformedReviewException {
        assertThat(refusal(webhook, AdmissionReviews.objectFor(webhook).toString()))
                .isEmpty();
    }

    @Test
    void deepNestingIsRejectedWhileParsing() {
        assertTooComplex("'a':" + "[".repeat(900) + "]".repeat(900), "nesting depth");
    }

    @Test
    void aFloodOfValuesIsRejectedWhileParsing() {
        assertTooComplex("'policies':[" + CostlyInputs.repeat(1_000_000, "{}") + "]", "Token count");
    }

    private static void assertTooComplex(String spec, String expectedText) {
        assertThatThrownBy(() -> refusal(Webhook.MUTATE_JOB, object(spec)))
                .hasMessageContaining(expectedText)
                .isInstanceOfSatisfying(
                        MalformedReviewException.TooComplex.class,
                        e -> assertThat(e.uid()).isEqualTo("u"));
    }

    @ParameterizedTest
    @EnumSource(names = {"MUTATE_JOB", "VALIDATE_JOB", "VALIDATE_JOB_TEMPLATE"})
    void theCostliestTreeWithinTheLimitFitsTheHeap(Webhook webhook) throws MalformedReviewException {
        String job = withTemplate("'spec':{'x':[" + CostlyInputs.repeat(99_000, "{'a':{}}") + "]}");
        assertThat(refusal(webhook, job)).isEmpty();
    }

    @Test
    void aHugeLastAppliedConfigurationIsIgnored() throws MalformedReviewException {
        String flood = "[" + CostlyInputs.repeat(1_000_000, "{}") + "]";
        assertThat(refusal(Webhook.MUTATE_JOB, annotated("kubectl.kubernetes.io/last-applied-configuration", flood)))
                .isEmpty();
    }

    @Test
    void aFloodOfFaultsIsCounted() throws MalformedReviewException {
        assertThat(refusal(
                        Webhook.VALIDATE_JOB,
                        object("'tasks':[{'template':{}}],'policies':[" + CostlyInputs.repeat(190_000, "{}") + "]")))
                .startsWith("380000 faults:")
                .endsWith("and 379900 more");
    }

    @Test
    void anOldFloodDoesNotExcuseANewFault() throws MalformedReviewException {
        String members = "'members':[" + CostlyInputs.repeat(10_000, "{'selector':{}}");
        byte[] update =
                AdmissionReviews.body(Operation.UPDATE, object(members + ",{'selector':{}}]"), object(members + "]"));
        assertThat(response(Webhook.VALIDATE_HYPER_NODE, update).get("allowed").booleanValue())
                .isFalse();
    }

    @Test
    void aFloodOfArgumentsDoesNotHideAWrongPort() throws MalformedReviewException {
        String plugins = "'plugins':{'pytorch':[" + CostlyInputs.repeat(300_000, "'#'") + ",'--port=0']}";
        assertThat(refusal(Webhook.VALIDATE_JOB, object(plugins))).contains("must be a port");
    }

    @Test
    void aChangeBelowLongKeysIsFound() throws MalformedReviewException {
        String keys = ("'" + "k".repeat(12_000) + "':{").repeat(90);
        String before = withTemplate(keys + CostlyInputs.repeat(30_000, "'#':1") + "}".repeat(90));
        byte[] update = AdmissionReviews.body(Operation.UPDATE, before.replace(":1", ":2"), before);
        assertThat(response(Webhook.VALIDATE_JOB, update).at("/status/message").asText())
                .contains("cannot change from 1 to 2");
    }

    @Test
    void aLongCycleOfLongNamesIsCutShort() throws MalformedReviewException {
        String name = "n".repeat(900);
        String tasks = IntStream.range(0, 1_000)
                .mapToObj(i -> "{'name':'%s%d','template':{},'dependsOn':{'name':['%1$s%d','%1$s0']}}"
                        .formatted(name, i, (i + 1) % 1_000))
                .collect(Collectors.joining(","));
        assertThat(refusal(Webhook.VALIDATE_JOB, object("'tasks':[" + tasks + "]")))
                .contains("faults:");
    }

    @Test
    void aFlowCannotMultiplyItsTemplate() throws MalformedReviewException {
        JsonNode large = AdmissionReviews.parse(
                withTemplate("'x':[" + CostlyInputs.repeat(50_000, "{}") + "]").getBytes(UTF_8));
        byte[] flow =
                AdmissionReviews.createRequest(object("'flows':[" + CostlyInputs.repeat(1_000, "{'name':'a'}") + "]"));
        assertThat(AdmissionReviews.response(
                                Webhook.VALIDATE_JOB_FLOW, flow, new StubClusterReader(Map.of("a", large.get("spec"))))
                        .at("/status/message")
                        .asText())
                .contains("step names must differ");
    }

    @Test
    void aFlowCannotMultiplyItsName() throws MalformedReviewException {
        String flow = object("'flows':[{'name':'a'}]").replace("\"j\"", "\"" + "j".repeat(3_000_000) + "\"");
        assertThat(refusal(Webhook.VALIDATE_JOB_FLOW, flow)).contains("more than 253 characters");
    }

    @Test
    void aPatchOfManyVariablesIsMerged() throws MalformedReviewException {
        String containers =
                "'containers':[{'name':'main','env':[" + CostlyInputs.repeat(60_000, "{'name':'V#'}") + "]}]";
        String flow = object("'flows':[{'name':'a','patch':{'jobSpec':{'tasks':[{'name':'master','template':{'spec':{"
                + containers + "}}}]}}}]");
        assertThat(refusal(Webhook.VALIDATE_JOB_FLOW, flow)).isEmpty();
    }

    @Test
    void manyVariablesForAGpuAreSet() throws MalformedReviewException {
        String template =
                "'metadata':{'annotations':{%s}},'spec':{'containers':[{'resources':{'limits':{'merapi.io/gpu':1}}}]}"
                        .formatted(CostlyInputs.repeat(50_000, "'merapi.io/env.amd.V#':''"));
        assertThat(refusal(Webhook.VALIDATE_JOB, withTemplate(template))).isEmpty();
    }

    @Test
    void aFloodOfListItemsIsCutShort() throws MalformedReviewException {
        assertThat(refusal(Webhook.VALIDATE_QUEUE, annotated(Keys.HIERARCHY_WEIGHTS, "x/".repeat(1_500_000))))
                .contains("at most 100 parts");
        assertThat(refusal(Webhook.VALIDATE_QUEUE, annotated(Keys.ARCHITECTURES, "x,".repeat(1_500_000))))
                .isEmpty();
    }

    @Test
    void aFloodOfResourcesIsRefused() throws MalformedReviewException {
        assertThat(refusal(
                        Webhook.VALIDATE_QUEUE,
                        object("'deserved':{" + CostlyInputs.repeat(100_000, "'r#':'1e999'") + "}")))
                .contains("at most 1000");
    }

    @Test
    void aPodsAmountMustBeCountable() throws MalformedReviewException {
        assertThat(refusal(Webhook.VALIDATE_JOB, withTemplate("'spec':{'overhead':{'cpu':'9E'}}")))
                .endsWith("too large to count");
    }

    @Test
    void aMinimumWithNeitherReplicasNorATemplateIsRefused() throws MalformedReviewException {
        assertThat(refusal(Webhook.VALIDATE_JOB, object("'tasks':[{'minAvailable':1}]")))
                .contains("must be from 0 to the task's replicas");
    }

    @Test
    void patternsShareOneLimit() throws MalformedReviewException {
        String members =
                CostlyInputs.repeat(30_000, "{'type':'Node','selector':{'regexMatch':{'pattern':'a{1000}#'}}}");
        assertThat(refusal(Webhook.VALIDATE_HYPER_NODE, object("'members':[" + members + "]")))
                .contains("with those before it");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1e999", "1e999999999", "1e-999999999", "1001Ei", "9999999999999999999999"})
    void aQuantityThatOverflowsIsRefusedWithItsFieldPath(String amount) throws MalformedReviewException {
        String memory = "{'memory':'" + amount + "'}";
        assertThat(refusal(Webhook.VALIDATE_QUEUE, object("'capability':" + memory)))
                .startsWith("spec.capability[memory]: ");
        assertThat(refusal(Webhook.VALIDATE_POD_GROUP, object("'minResources':" + memory)))
                .startsWith("spec.minResources[memory]: ");
        String job = withTemplate("'spec':{'containers':[{'resources':{'requests':" + memory + "}}]}");
        assertThat(refusal(Webhook.VALIDATE_JOB, job))
                .startsWith("spec.tasks[0].template.spec.containers[0].resources.requests[memory]: ");
        assertThat(PodTemplateRules.templatesToDryRun(
                        AdmissionRequest.parse(AdmissionReviews.createRequest(job), "Job")))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"containers", "initContainers", "tolerations"})
    void aNullInATemplateIsLeftToTheApiServer(String list) throws MalformedReviewException {
        assertThat(refusal(Webhook.VALIDATE_JOB, withTemplate("'spec':{'" + list + "':[null]}")))
                .isEmpty();
    }
}
