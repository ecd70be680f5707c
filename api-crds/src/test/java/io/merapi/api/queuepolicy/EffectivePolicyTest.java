package io.merapi.api.queuepolicy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.merapi.api.Json;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EffectivePolicyTest {
    private final Map<String, String> parents = new HashMap<>(Map.of("team", "org"));
    private final Map<String, PolicyRules> policies = new HashMap<>();

    private void policy(String name, String spec) throws JsonProcessingException {
        String json = "{'metadata': {'name': '%s'}, 'spec': %s}".formatted(name, spec);
        policies.put(name, PolicyRules.of(Json.MAPPER.readValue(json.replace('\'', '"'), QueuePolicy.class)));
    }

    private EffectivePolicy team() {
        return EffectivePolicy.of("team", parents::get, policies::get);
    }

    @Test
    void aQueueWithoutAPolicyOnItsPathIsOpenToAll() throws Exception {
        policy("other", "{'namespaceSelector': {'matchLabels': {'team': 'other'}}, 'priorityClasses': []}");

        assertThat(team().isNone()).isTrue();
        assertThat(team().namespaceRefusal("team", "ns", Map.of())).isEmpty();
        assertThat(team().priorityClassRefusal("team", "high", "")).isEmpty();
    }

    @Test
    void aNamespaceMustMatchEveryPolicyUpToRoot() throws Exception {
        policy("team", "{'namespaceSelector': {'matchLabels': {'team': 'a'}}}");
        policy("root", "{'namespaceSelector': {'matchExpressions': [{'key': 'batch', 'operator': 'Exists'}]}}");

        assertThat(team().namespaceRefusal("team", "ns", Map.of("team", "a", "batch", "")))
                .isEmpty();
        assertThat(team().namespaceRefusal("team", "ns", Map.of("team", "a")).orElseThrow())
                .contains("QueuePolicy \"root\"");
        assertThat(team().namespaceRefusal("team", "ns", Map.of("batch", "")).orElseThrow())
                .contains("QueuePolicy \"team\"");
    }

    @Test
    void aQueueCanTightenItsAncestorsRulesButNotLoosenThem() throws Exception {
        policy("org", "{'priorityClasses': ['low', 'normal'], 'runTime': {'max': '10h', 'protected': '5m'}}");
        policy(
                "team",
                "{'priorityClasses': ['normal', 'high'], 'runTime': {'default': '20h', 'max': '30h', 'protected': '1h'}}");

        assertThat(team().priorityClasses()).contains(List.of("normal"));
        assertThat(team().maxRunTime().orElseThrow().value()).isEqualTo(Duration.ofHours(10));
        assertThat(team().defaultRunTime().orElseThrow().value()).isEqualTo(Duration.ofHours(10));
        assertThat(team().protectedRunTime().orElseThrow().value()).isEqualTo(Duration.ofMinutes(5));
    }

    @Test
    void aCycleOfParentsStillEndsAtRoot() throws Exception {
        parents.put("org", "team");
        policy("org", "{}");
        policy("root", "{}");

        assertThat(team().policies()).extracting(PolicyRules::name).containsExactly("org", "root");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            null                                                                         | spec: is required
            {'priorityClasses': {'a': 1}}                                                | spec: Cannot deserialize
            {'perUser': {'maxRunningJobs': 99999999999}}                                 | spec: Numeric value
            {'perUser': {'capability': {'cpu': ''}}}                                     | spec
            {'perUser': {'capability': {'cpu': 'many'}}}                                 | spec.perUser.capability[cpu]
            {'perUser': {'capability': {'cpu': -1}}}                                     | must be 0 or more
            {'namespaceSelector': {'team': 'a'}}                                         | only matchLabels and
            {'namespaceSelector': {'matchExpressions': [{'key': 'a', 'operator': 'Is'}]}} | must be In, NotIn
            {'namespaceSelector': {'matchExpressions': [{'key': 'a', 'operator': 'NotIn'}]}} | needs some
            {'priorityClasses': ['Not A Name']}                                          | spec.priorityClasses[0]
            {'runTime': {'max': '3d'}}                                                   | write days as hours
            {'runTime': {'default': '2h', 'max': '1h'}}                                  | more than the max
            {'nonPreemptable': 'Never'}                                                  | Always or WithinShare
            """)
    void aMalformedPolicyOfAnAncestorIsAFaultThatNamesItsCause(String spec, String cause) throws Exception {
        policy("org", spec);

        assertThat(team().fault().orElseThrow())
                .startsWith("QueuePolicy \"org\" cannot be read")
                .contains(cause);
    }
}
