package io.merapi.admission.core;

import static io.merapi.admission.core.Reviews.SETTINGS;
import static io.merapi.admission.core.Reviews.UNCOUNTED;
import static io.merapi.admission.core.Reviews.creating;
import static io.merapi.admission.core.Reviews.deleting;
import static io.merapi.admission.core.Reviews.patched;
import static io.merapi.admission.core.Reviews.tree;
import static io.merapi.admission.core.Reviews.updating;
import static io.merapi.admission.core.Reviews.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.command.CommandRules;
import io.merapi.admission.core.hypernode.HyperNodeRules;
import io.merapi.admission.core.job.JobDefaults;
import io.merapi.admission.core.job.JobRules;
import io.merapi.admission.core.job.TemplateRules;
import io.merapi.admission.core.parent.CronJobRules;
import io.merapi.admission.core.parent.FlowRules;
import io.merapi.admission.core.podgroup.PodGroupDefaults;
import io.merapi.admission.core.podgroup.PodGroupRules;
import io.merapi.admission.core.queue.QueueDefaults;
import io.merapi.admission.core.queue.QueueRules;
import io.merapi.admission.core.queue.QueueTree;
import io.merapi.admission.core.review.Review;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Defaulting runs before the schema check, so any value may turn up in any place. */
class AnyInputTest {
    /** Has the fields of every kind. */
    private static final ObjectNode OBJECT = yaml("""
            metadata: {name: j, ownerReferences: [{kind: Job}], managedFields: [{operation: Apply, fieldsV1: {}}],
              annotations: {volcano.sh/hierarchy: a, volcano.sh/hierarchy-weights: '1', kubectl.kubernetes.io/last-applied-configuration: '{}'}},
            action: AbortJob, target: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: j},
            status: {state: Open, allocated: {pods: 1}},
            spec: {queue: default, minAvailable: 1, maxRetry: 0, plugins: {mpi: [--master, a]}, parent: default, weight: 1,
              schedule: '@daily', timeZone: UTC, jobTemplate: {metadata: {labels: {a: b}}, spec: {tasks: [{replicas: 1}]}},
              flows: [{name: a, dependsOn: {targets: [b]}, patch: {jobSpec: {tasks: [{name: a, replicas: 2}]}}}],
              capability: {cpu: 1}, guarantee: {resource: {cpu: 1}}, minResources: {memory: 1}, minTaskMember: {a: 1},
              tier: 1, members: [{type: Node, selector: {labelMatch: {matchLabels: {a: b}, matchExpressions: [{key: a, operator: In, values: [b]}]}}},
                {type: HyperNode, selector: {regexMatch: {pattern: a}}}, {type: Node, selector: {exactMatch: {name: a}}}],
              subGroupPolicy: [{networkTopology: {highestTierAllowed: 1}}], volumes: [{mountPath: /a, volumeClaim: {}}],
              policies: [{events: [PodFailed], action: AbortJob, timeout: 1s}],
              tasks: [{name: a, replicas: 1, minAvailable: 1, topologyPolicy: restricted, dependsOn: {name: [b]},
                partitionPolicy: {totalPartitions: 1, partitionSize: 1, minPartitions: 1},
                template: {spec: {hostNetwork: true, containers: [{resources: {requests: {cpu: 1}}}]}}}]}""");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "null",
                "''",
                "x",
                "true",
                "-1",
                "1.5",
                "2147483647",
                "99999999999999999999",
                "'1e999999999'",
                "[]",
                "[null]",
                "{}",
                "{a: null}"
            })
    void noValueInAnyPlaceBreaksTheRules(String value) {
        List<JsonPointer> places = new ArrayList<>();
        collect(OBJECT, JsonPointer.empty(), places);
        assertThat(places).hasSizeGreaterThan(60);

        for (JsonPointer place : places) {
            ObjectNode odd = replace(place, yaml("v: " + value).get("v"));
            for (Review review : List.of(creating(odd), updating(OBJECT, odd), updating(odd, OBJECT))) {
                assertThatCode(() -> judge(review)).as("%s at %s", value, place).doesNotThrowAnyException();
            }
        }
    }

    private static void judge(Review review) {
        Optional<String> queue = Optional.of("team");
        patched(review.object(), JobDefaults.apply(review, queue, SETTINGS));
        patched(review.object(), QueueDefaults.apply(review));
        patched(review.object(), PodGroupDefaults.apply(review, queue));
        QueueTree queues = tree(review.object());
        TemplateRules.report(review, Map.of(), JobRules.check(review, queues, SETTINGS));
        QueueRules.check(review, queues, UNCOUNTED, SETTINGS);
        QueueRules.check(deleting(review.object()), queues, UNCOUNTED, SETTINGS);
        PodGroupRules.check(review, queues);
        HyperNodeRules.check(review);
        CommandRules.check(review, _ -> Optional.empty());
        Stream.of(
                        CronJobRules.check(review, Instant.EPOCH),
                        FlowRules.checkTemplate(review),
                        FlowRules.check(review, Optional.of(Map.of("a", OBJECT.get("spec")))))
                .flatMap(outlook -> outlook.jobs().stream())
                .forEach(job -> JobRules.check(job.defaulted(review, queue, SETTINGS), queues, SETTINGS));
    }

    private static void collect(JsonNode node, JsonPointer at, List<JsonPointer> places) {
        if (!at.matches()) {
            places.add(at);
        }
        node.forEachEntry((name, child) -> collect(child, at.appendProperty(name), places));
        for (int i = 0; node.isArray() && i < node.size(); i++) {
            collect(node.get(i), at.appendIndex(i), places);
        }
    }

    private static ObjectNode replace(JsonPointer place, JsonNode value) {
        ObjectNode copy = OBJECT.deepCopy();
        if (copy.at(place.head()) instanceof ArrayNode list) {
            list.set(place.last().getMatchingIndex(), value);
        } else {
            copy.withObject(place.head()).set(place.last().getMatchingProperty(), value);
        }
        return copy;
    }
}
