package io.merapi.controller.core.integrations;

import static io.merapi.controller.core.TerseJson.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.scheduling.PodGroup;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.write.EventContent;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The warnings about likely mistakes in the PodGroups that Spark, Ray and Kubeflow create. */
class OperatorPodGroupWarningsTest {
    private static final String OF_SERVICE = "'ray.io/hash-without-replicas-and-workers-to-delete': 'x'";
    private static final String LACKS_CAPACITY =
            "phase: 'Pending', conditions: [{type: 'Unschedulable', status: 'True', reason: 'NotEnoughResources', message: 'm'}]";

    /** The owner is an apiVersion, a kind and a name. */
    private static List<OperatorPodGroupFacts> group(String owner, String annotations, String spec, String status) {
        PodGroup group = read(PodGroup.class, """
                {metadata: {namespace: 'ns', name: 'g', uid: 'g1', annotations: {%s},
                            ownerReferences: [{%s, uid: 'o1', controller: true}]},
                 spec: {%s}, status: {%s}}""".formatted(
                        annotations,
                        "apiVersion: '%s', kind: '%s', name: '%s'".formatted((Object[]) owner.split(" ", -1)),
                        spec,
                        status));
        return OperatorPodGroupFacts.of(group, PodGroupStateFacts.of(group)).stream()
                .toList();
    }

    private static String warnings(List<OperatorPodGroupFacts> groups, List<OperatorPodGroupFacts> others) {
        return groups.stream()
                .flatMap(group -> group.warnings(others).stream())
                .map(EventContent::reason)
                .collect(Collectors.joining(" "));
    }

    @ParameterizedTest
    @CsvSource({
        "memory, 1536m, MemoryMisread",
        "memory, 4000000000512m, MemoryMisread",
        "cpu, 3, MemoryMisread",
        "memory, 4G, ''",
        "memory, 4224Mi, ''"
    })
    void sparksSizesShowInWhatTheOperatorMadeOfThem(String resource, String amount, String warning) {
        assertThat(warnings(
                        group(
                                "sparkoperator.k8s.io/v1beta2 SparkApplication pi",
                                "",
                                "minResources: {%s: '%s'}".formatted(resource, amount),
                                ""),
                        List.of()))
                .isEqualTo(warning);
    }

    @ParameterizedTest
    @CsvSource({
        "ray.io/v1 RayJob j, default, QueueNotChosen",
        "kubeflow.org/v1 TFJob j, default, QueueNotChosen",
        "ray.io/v1 RayJob j, team, ''",
        "example.com/v1 Thing j, default, ''"
    })
    void anAnnotationThatTheOperatorIgnoredIsPointedOut(String owner, String queue, String warning) {
        assertThat(warnings(
                        group(owner, "'scheduling.volcano.sh/queue-name': 'team'", "queue: '" + queue + "'", ""),
                        List.of()))
                .isEqualTo(warning);
    }

    @ParameterizedTest
    @CsvSource({"llm-abcde, UpgradeLacksRoom", "other-abcde, ''"})
    void aClusterThatWaitsBehindItsServicesOldOneGetsAWarning(String running, String warning) {
        assertThat(warnings(
                        group("ray.io/v1 RayCluster llm-fghij", OF_SERVICE, "", LACKS_CAPACITY),
                        group("ray.io/v1 RayCluster " + running, OF_SERVICE, "", "phase: 'Running'")))
                .isEqualTo(warning);
    }
}
