package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.job.TemplateRules;
import io.merapi.admission.core.review.MalformedReview;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.webhook.Hook;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Bodies within the 3 MiB that the service takes. Their JSON is written with single quotes. */
@HangGuard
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

    private static JsonNode response(Hook hook, byte[] body) throws MalformedReview {
        assertThat(body.length).isLessThanOrEqualTo(3 << 20);
        return Reviews.response(hook, body);
    }

    private static String refusal(Hook hook, String object) throws MalformedReview {
        return response(hook, Reviews.creating(object)).at("/status/message").asText();
    }

    @ParameterizedTest
    @EnumSource
    void theSeedsAreSound(Hook hook) throws MalformedReview {
        assertThat(refusal(hook, Reviews.OBJECTS.get(hook.kind).toString())).isEmpty();
    }

    @Test
    void deepNestingIsAnsweredUnread() {
        assertTooComplex("'a':" + "[".repeat(900) + "]".repeat(900), "nesting depth");
    }

    @Test
    void soIsAFloodOfValues() {
        assertTooComplex("'policies':[" + Shapes.many(1_000_000, "{}") + "]", "Token count");
    }

    private static void assertTooComplex(String spec, String words) {
        assertThatThrownBy(() -> refusal(Hook.MUTATE_JOB, object(spec)))
                .hasMessageContaining(words)
                .isInstanceOfSatisfying(
                        MalformedReview.TooComplex.class,
                        e -> assertThat(e.uid()).isEqualTo("u"));
    }

    @ParameterizedTest
    @EnumSource(names = {"MUTATE_JOB", "VALIDATE_JOB", "VALIDATE_JOB_TEMPLATE"})
    void theCostliestTreeWithinTheLimitFitsTheHeap(Hook hook) throws MalformedReview {
        String job = withTemplate("'spec':{'x':[" + Shapes.many(99_000, "{'a':{}}") + "]}");
        assertThat(refusal(hook, job)).isEmpty();
    }

    @Test
    void aFloodInTheLastManifestIsPassedOver() throws MalformedReview {
        String flood = "[" + Shapes.many(1_000_000, "{}") + "]";
        assertThat(refusal(Hook.MUTATE_JOB, annotated("kubectl.kubernetes.io/last-applied-configuration", flood)))
                .isEmpty();
    }

    @Test
    void aFloodOfFaultsIsCounted() throws MalformedReview {
        assertThat(refusal(
                        Hook.VALIDATE_JOB,
                        object("'tasks':[{'template':{}}],'policies':[" + Shapes.many(190_000, "{}") + "]")))
                .startsWith("380000 faults:")
                .endsWith("and 379900 more");
    }

    @Test
    void anOldFloodDoesNotExcuseANewFault() throws MalformedReview {
        String members = "'members':[" + Shapes.many(10_000, "{'selector':{}}");
        byte[] update = Reviews.body(Operation.UPDATE, object(members + ",{'selector':{}}]"), object(members + "]"));
        assertThat(response(Hook.VALIDATE_HYPER_NODE, update).get("allowed").booleanValue())
                .isFalse();
    }

    @Test
    void aFloodOfArgumentsDoesNotHideAWrongPort() throws MalformedReview {
        String plugins = "'plugins':{'pytorch':[" + Shapes.many(300_000, "'#'") + ",'--port=0']}";
        assertThat(refusal(Hook.VALIDATE_JOB, object(plugins))).contains("must be a port");
    }

    @Test
    void aChangeBelowLongKeysIsFound() throws MalformedReview {
        String keys = ("'" + "k".repeat(12_000) + "':{").repeat(90);
        String before = withTemplate(keys + Shapes.many(30_000, "'#':1") + "}".repeat(90));
        byte[] update = Reviews.body(Operation.UPDATE, before.replace(":1", ":2"), before);
        assertThat(response(Hook.VALIDATE_JOB, update).at("/status/message").asText())
                .contains("cannot change from 1 to 2");
    }

    @Test
    void aLongCycleOfLongNamesIsCutShort() throws MalformedReview {
        String name = "n".repeat(900);
        String tasks = IntStream.range(0, 1_000)
                .mapToObj(i -> "{'name':'%s%d','template':{},'dependsOn':{'name':['%1$s%d','%1$s0']}}"
                        .formatted(name, i, (i + 1) % 1_000))
                .collect(Collectors.joining(","));
        assertThat(refusal(Hook.VALIDATE_JOB, object("'tasks':[" + tasks + "]")))
                .contains("faults:");
    }

    @Test
    void aFlowCannotMultiplyItsTemplate() throws MalformedReview {
        JsonNode large = Reviews.parse(
                withTemplate("'x':[" + Shapes.many(50_000, "{}") + "]").getBytes(UTF_8));
        byte[] flow = Reviews.creating(object("'flows':[" + Shapes.many(1_000, "{'name':'a'}") + "]"));
        assertThat(Reviews.response(Hook.VALIDATE_JOB_FLOW, flow, new QuietCluster(Map.of("a", large.get("spec"))))
                        .at("/status/message")
                        .asText())
                .contains("step names must differ");
    }

    @Test
    void norItsName() throws MalformedReview {
        String flow = object("'flows':[{'name':'a'}]").replace("\"j\"", "\"" + "j".repeat(3_000_000) + "\"");
        assertThat(refusal(Hook.VALIDATE_JOB_FLOW, flow)).contains("more than 253 characters");
    }

    @Test
    void aPatchOfManyVariablesIsMerged() throws MalformedReview {
        String containers = "'containers':[{'name':'main','env':[" + Shapes.many(60_000, "{'name':'V#'}") + "]}]";
        String flow = object("'flows':[{'name':'a','patch':{'jobSpec':{'tasks':[{'name':'master','template':{'spec':{"
                + containers + "}}}]}}}]");
        assertThat(refusal(Hook.VALIDATE_JOB_FLOW, flow)).isEmpty();
    }

    @Test
    void manyVariablesForAGpuAreSet() throws MalformedReview {
        String template =
                "'metadata':{'annotations':{%s}},'spec':{'containers':[{'resources':{'limits':{'merapi.io/gpu':1}}}]}"
                        .formatted(Shapes.many(50_000, "'merapi.io/env.amd.V#':''"));
        assertThat(refusal(Hook.VALIDATE_JOB, withTemplate(template))).isEmpty();
    }

    @Test
    void aFloodOfListItemsIsCutShort() throws MalformedReview {
        assertThat(refusal(Hook.VALIDATE_QUEUE, annotated(Keys.HIERARCHY_WEIGHTS, "x/".repeat(1_500_000))))
                .contains("at most 100 parts");
        assertThat(refusal(Hook.VALIDATE_QUEUE, annotated(Keys.ARCHITECTURES, "x,".repeat(1_500_000))))
                .isEmpty();
    }

    @Test
    void aFloodOfResourcesIsRefused() throws MalformedReview {
        assertThat(refusal(Hook.VALIDATE_QUEUE, object("'deserved':{" + Shapes.many(100_000, "'r#':'1e999'") + "}")))
                .contains("at most 1000");
    }

    @Test
    void aPodsAmountMustBeCountable() throws MalformedReview {
        assertThat(refusal(Hook.VALIDATE_JOB, withTemplate("'spec':{'overhead':{'cpu':'9E'}}")))
                .endsWith("too large to count");
    }

    @Test
    void aMinimumWithNeitherReplicasNorATemplateIsRefused() throws MalformedReview {
        assertThat(refusal(Hook.VALIDATE_JOB, object("'tasks':[{'minAvailable':1}]")))
                .contains("must be from 0 to the task's replicas");
    }

    @Test
    void patternsShareOneLimit() throws MalformedReview {
        String members = Shapes.many(30_000, "{'type':'Node','selector':{'regexMatch':{'pattern':'a{1000}#'}}}");
        assertThat(refusal(Hook.VALIDATE_HYPER_NODE, object("'members':[" + members + "]")))
                .contains("with those before it");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1e999", "1e999999999", "1e-999999999", "1001Ei", "9999999999999999999999"})
    void aQuantityThatOverflowsIsRefusedWhereItStands(String amount) throws MalformedReview {
        String memory = "{'memory':'" + amount + "'}";
        assertThat(refusal(Hook.VALIDATE_QUEUE, object("'capability':" + memory)))
                .startsWith("spec.capability[memory]: ");
        assertThat(refusal(Hook.VALIDATE_POD_GROUP, object("'minResources':" + memory)))
                .startsWith("spec.minResources[memory]: ");
        String job = withTemplate("'spec':{'containers':[{'resources':{'requests':" + memory + "}}]}");
        assertThat(refusal(Hook.VALIDATE_JOB, job))
                .startsWith("spec.tasks[0].template.spec.containers[0].resources.requests[memory]: ");
        assertThat(TemplateRules.toJudge(Review.parse(Reviews.creating(job), "Job")))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"containers", "initContainers", "tolerations"})
    void aNullInATemplateIsLeftToTheApiServer(String list) throws MalformedReview {
        assertThat(refusal(Hook.VALIDATE_JOB, withTemplate("'spec':{'" + list + "':[null]}")))
                .isEmpty();
    }
}
