package io.merapi.admission.core;

import static io.merapi.admission.core.AdmissionFixtures.POD_COUNT_UNKNOWN;
import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.deleting;
import static io.merapi.admission.core.AdmissionFixtures.patched;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.command.CommandRules;
import io.merapi.admission.core.cronjob.CronJobRules;
import io.merapi.admission.core.hypernode.HyperNodeRules;
import io.merapi.admission.core.job.JobDefaults;
import io.merapi.admission.core.job.JobRules;
import io.merapi.admission.core.job.PodTemplateRules;
import io.merapi.admission.core.jobflow.JobFlowRules;
import io.merapi.admission.core.podgroup.PodGroupDefaults;
import io.merapi.admission.core.podgroup.PodGroupRules;
import io.merapi.admission.core.queue.QueueDefaults;
import io.merapi.admission.core.queue.QueueRules;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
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
            for (AdmissionRequest request : List.of(creating(odd), updating(OBJECT, odd), updating(odd, OBJECT))) {
                assertThatCode(() -> judge(request))
                        .as("%s at %s", value, place)
                        .doesNotThrowAnyException();
            }
        }
    }

    private static void judge(AdmissionRequest request) {
        Optional<String> queue = Optional.of("team");
        patched(request.object(), JobDefaults.apply(request, queue, SETTINGS));
        patched(request.object(), QueueDefaults.apply(request));
        patched(request.object(), PodGroupDefaults.apply(request, queue));
        QueueSnapshot queues = queues(request.object());
        PodTemplateRules.report(request, Map.of(), JobRules.check(request, queues, SETTINGS));
        QueueRules.check(request, queues, POD_COUNT_UNKNOWN, SETTINGS);
        QueueRules.check(deleting(request.object()), queues, POD_COUNT_UNKNOWN, SETTINGS);
        PodGroupRules.check(request, queues);
        HyperNodeRules.check(request);
        CommandRules.check(request, _ -> Optional.empty());
        Stream.of(
                        CronJobRules.check(request, Instant.EPOCH),
                        JobFlowRules.checkTemplate(request),
                        JobFlowRules.check(request, Optional.of(Map.of("a", OBJECT.get("spec")))))
                .flatMap(validation -> validation.childJobs().stream())
                .forEach(job -> JobRules.check(job.defaulted(request, queue, SETTINGS), queues, SETTINGS));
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
