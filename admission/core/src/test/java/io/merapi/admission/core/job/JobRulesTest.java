package io.merapi.admission.core.job;

import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.annotated;
import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.job;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.AdmissionFixtures;
import io.merapi.admission.core.review.ValidationResult;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobRulesTest {
    private static final String ONE_TASK = "tasks: [{name: a, replicas: 2}], ";

    private static ValidationResult check(ObjectNode job) {
        return JobRules.check(creating(job), queues(), SETTINGS);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            tasks: []                                           | spec.tasks: is empty
            tasks: [{replicas: many}]                           | spec.tasks[0].replicas: "many" does not fit the schema
            tasks: [{maxRetry: 3000000000}]                     | spec.tasks[0].maxRetry: 3000000000 must be from 0 to 2147483647
            tasks: [{name: a}, {name: a}]                       | spec.tasks[1].name: "a" is already the name of spec.tasks[0]
            tasks: [{name: default1}, {}]                       | spec.tasks[1].name: "default1" is already
            tasks: [{replicas: -1}]                             | spec.tasks[0].replicas: -1 must be 0 or more
            tasks: [{replicas: 1, minAvailable: 2}]             | spec.tasks[0].minAvailable: 2 must be from 0 to the task's replicas, which is 1
            tasks: [{replicas: 1}], minAvailable: 2             | spec.minAvailable: 2 must be from 0 to the total
            tasks: [{replicas: 1}], minSuccess: 2               | spec.minSuccess: 2 can never be reached
            tasks: [{replicas: 100000}, {replicas: 1}]          | spec.tasks: the replicas add up to 100001 pods; a job may have at most 100000
            tasks: [{replicas: 5, partitionPolicy: {totalPartitions: 2, partitionSize: 2}}] | spec.tasks[0].replicas: 5 must equal totalPartitions x partitionSize, which is 2 x 2 = 4
            tasks: [{partitionPolicy: {totalPartitions: 65536, partitionSize: 65536}}]      | spec.tasks[0].replicas: 0 must equal
            tasks: [{partitionPolicy: {totalPartitions: 0, partitionSize: 2}}]              | spec.tasks[0].partitionPolicy: totalPartitions and partitionSize are 0 and 2
            tasks: [{replicas: 4, minAvailable: 3, partitionPolicy: {totalPartitions: 2, partitionSize: 2, minPartitions: 1}}] | spec.tasks[0].minAvailable: 3 must equal
            tasks: [{replicas: 4, minAvailable: 4, partitionPolicy: {totalPartitions: 2, partitionSize: 2, minPartitions: 3}}] | spec.tasks[0].partitionPolicy.minPartitions: 3 must be at most
            tasks: [{replicas: 1, partitionPolicy: {totalPartitions: 1, partitionSize: 1, networkTopology: {highestTierAllowed: 0, highestTierName: x}}}] | spec.tasks[0].partitionPolicy.networkTopology: has both
            tasks: [{policies: [{action: AbortJob}]}]           | spec.tasks[0].policies[0]: has neither
            tasks: [{name: a, dependsOn: {name: [a]}}]          | spec.tasks[0].dependsOn.name[0]: task "a" cannot depend on itself
            tasks: [{name: ps}, {name: w, dependsOn: {name: [pss]}}]  | spec.tasks[1].dependsOn.name[0]: "pss" is not one of ps, w; did you mean "ps"?
            tasks: [{name: a}, {name: b, dependsOn: {name: [a, a]}}]  | spec.tasks[1].dependsOn.name[1]: "a" is listed twice
            tasks: [{name: x, dependsOn: {name: [a]}}, {name: a, dependsOn: {name: [b]}}, {name: b, dependsOn: {name: [a]}}] | spec.tasks[2].dependsOn.name: the tasks wait for each other in a cycle: a -> b -> a
            tasks: [{name: mastr}], plugins: {mpi: []}          | spec.plugins[mpi]: the master task "master" does not exist; add it, or set --master to one of mastr; did you mean "mastr"?
            tasks: [{name: master}], plugins: {mpi: [--master=boss]} | spec.plugins[mpi]: the master task "boss"
            tasks: [{name: worker}], plugins: {ray: []}         | spec.plugins[ray]: the head task "head"
            """)
    void anErrorInTheTasksIsNamed(String spec, String error) {
        assertOnly(check(job(spec)).errors(), error);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            networkTopology: {highestTierAllowed: 1, highestTierName: rack} | spec.networkTopology: has both highestTierAllowed 1 and highestTierName "rack"
            plugins: {pytorh: []}                                     | spec.plugins[pytorh]: "pytorh" is not one of env, hcclrank, mpi, pytorch, ray, ssh, svc, tensorflow; did you mean "pytorch"?
            runningEstimate: PT1H                                     | spec.runningEstimate: "PT1H" is not a duration
            volumes: [{volumeClaimName: c}]                           | spec.volumes[0].mountPath: is required
            volumes: [{mountPath: /a}]                                | spec.volumes[0]: has neither
            volumes: [{mountPath: /a, volumeClaimName: c, volumeClaim: {}}] | spec.volumes[0]: has both
            volumes: [{mountPath: /a, volumeClaimName: My_Claim}]     | spec.volumes[0].volumeClaimName: "My_Claim" must be
            volumes: [{mountPath: /a, volumeClaim: {}}, {mountPath: /a, volumeClaim: {}}] | spec.volumes[1].mountPath: "/a" is already used by spec.volumes[0]
            policies: [{event: PodFailed, exitCode: 1, action: AbortJob}] | spec.policies[0]: has both the event PodFailed and exitCode 1
            policies: [{events: [PodFailed, OutOfSync], action: AbortJob}] | spec.policies[0].events[1]: "OutOfSync" is not one of *, PodFailed
            policies: [{event: PodFailed, action: SyncJob}]           | spec.policies[0].action: "SyncJob" is not one of AbortJob
            policies: [{event: PodFailed}]                            | spec.policies[0].action: "" is not one of
            policies: [{exitCode: 3, action: RestartJb}]              | spec.policies[0].action: "RestartJb" is not one of
            policies: [{event: PodFailed, action: AbortJob}, {events: [PodFailed], action: RestartJob}] | spec.policies[1].events[0]: "PodFailed" is already handled by spec.policies[0]
            policies: [{event: '*', action: AbortJob}, {event: PodFailed, action: RestartJob}] | spec.policies[0]: "*" covers every event, so it cannot be listed with PodFailed
            policies: [{exitCode: 0, action: AbortJob}]               | spec.policies[0].exitCode: 0 means success
            policies: [{exitCode: 3, action: AbortJob}, {exitCode: 3, action: RestartJob}] | spec.policies[1].exitCode: 3 is already handled
            policies: [{event: PodFailed, action: AbortJob, timeout: '10'}] | spec.policies[0].timeout: "10" is not a duration
            """)
    void anErrorBesideTheTasksIsNamed(String spec, String error) {
        assertOnly(check(job(ONE_TASK + spec)).errors(), error);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tasks: [{replicas: 100000}]",
                "tasks: [{replicas: 4, minAvailable: 0}], minSuccess: 4",
                "tasks: [{replicas: 4, partitionPolicy: {totalPartitions: 2, partitionSize: 2, minPartitions: 1}}]",
                "tasks: [{name: master}], plugins: {mpi: null}",
                "tasks: [{name: boss}], plugins: {mpi: [--port, '22', -master, boss]}",
                "tasks: [{name: boss}], plugins: {ray: [--headContainer=c, --head=boss]}",
                "tasks: [{name: a, replicas: 1}, {name: b, replicas: 1, dependsOn: {name: [a]}}, {name: c, dependsOn: {name: [a, b]}}]",
                "tasks: [{policies: [{event: PodFailed, action: AbortJob}]}], policies: [{event: PodFailed, action: RestartJob}]",
                ONE_TASK + "policies: [{event: PodFailed, events: [PodFailed, PodFailed], action: RestartPartition}]",
                ONE_TASK + "policies: [{event: '*', action: AbortJob}, {exitCode: 3, action: RestartJob}]",
                ONE_TASK + "volumes: [{mountPath: /a, volumeClaimName: c}, {mountPath: /b, volumeClaim: {}}]"
            })
    void aJobThatCanRunIsAccepted(String spec) {
        assertThat(check(job(spec)).errors()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            tasks: [{}]                                                 | spec.tasks: no task has replicas
            tasks: [{}], minSuccess: 1                                  | spec.minSuccess: 1 can never be reached
            tasks: [{}], schedulerName: vulcano                         | did you mean "volcano"?
            tasks: [{template: {spec: {schedulerName: x}}}]             | spec.tasks[0].template.spec.schedulerName: "x" is not this scheduler
            tasks: [{template: {spec: {}}}, {template: {spec: {}}}]     | spec.tasks[0].template.spec.restartPolicy and 1 more: is not set
            tasks: [{template: {metadata: {labels: {volcano.sh/queue-name: q}}}}] | "q" does not choose the queue; spec.queue does
            tasks: [{template: {metadata: {annotations: {scheduling.volcano.sh/group-name: g}}}}] | does not choose a group
            tasks: [{dependsOn: {iteration: Any}}]                      | "Any" is neither all nor any, and counts as all; did you mean "any"?
            tasks: [{}], policies: [{event: PodPending, action: AbortJob}] | spec.policies[0].timeout: is not set
            tasks: [{}], policies: [{event: JobUpdated, action: AbortJob}] | JobUpdated is never raised
            tasks: [{}], policies: [{event: PodFailed, action: AbortJob, timeout: -1s}] | "-1s" is negative
            tasks: [{}], volumes: [{mountPath: /a, volumeClaim: {}, volumeClaimName: j-pvc-0a1b2c3d4e5f}] | was made for an earlier job
            """)
    void aLikelyMistakeIsAcceptedWithAWarning(String spec, String warning) {
        ValidationResult result = check(job(spec));

        assertThat(result.errors()).isEmpty();
        assertThat(result.warnings()).anySatisfy(line -> assertThat(line).contains(warning));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{}]}}",
                "topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]",
                "resourceClaims: [{name: gpu}]",
                "containers: [{ports: [{hostPort: 80}]}]"
            })
    void rulesOfPlacementNeedNoWarning(String pod) {
        assertClean(check(job(
                "runningEstimate: 1h, networkTopology: {mode: soft}, tasks: [{replicas: 1, topologyPolicy: none, template: {spec: {restartPolicy: Never, "
                        + pod + "}}}]")));
    }

    @Test
    void aSettingWithoutEffectIsNamed() {
        assertThat(check(job("tasks: [{replicas: 1, topologyPolicy: restricted}]"))
                        .warnings())
                .containsExactly("accepted, but not carried out in this version: topologyPolicy");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        merapi.io/running-estimate             | 1h30m        | 2d            | "2d" is not a duration above 0
        volcano.sh/sla-waiting-time            | 90s          | 0s            | "0s" is not a duration above 0
        sla-waiting-time                       | 90s          | 90            | "90" is not a duration above 0
        merapi.io/single-node                  | false        | yes           | "yes" is neither "true" nor "false"
        volcano.sh/task-topology-affinity      | ps,default1; | ps;pz,pz      | "pz" is not one of the job's tasks (ps, default1); did you mean "ps"?
        volcano.sh/task-topology-anti-affinity | ps           | worker        | "worker" is not one of
        volcano.sh/task-topology-task-order    | default1,ps  | default1,head | "head" is not one of
        """)
    void anAnnotationThatCannotBeActedOnIsWarnedOfWhenItIsSet(String key, String good, String bad, String warning) {
        ObjectNode job = job("tasks: [{name: ps, replicas: 1}, {replicas: 1}]");
        ObjectNode doubtful = annotated(job, key, bad);

        assertClean(check(annotated(job, key, good)));
        assertThat(check(doubtful).errors()).isEmpty();
        assertOnly(check(doubtful).warnings(), "metadata.annotations[" + key + "]: " + warning);
        assertThat(JobRules.check(updating(job, doubtful), queues(), SETTINGS).warnings())
                .hasSize(1);
        assertClean(JobRules.check(updating(doubtful, doubtful), queues(), SETTINGS));
    }

    @ParameterizedTest
    @CsvSource({"10, true", "11, false"})
    void theLastPodsNameMustFit(int replicas, boolean allowed) {
        ObjectNode job = object("x".repeat(59), "tasks: [{name: a, replicas: " + replicas + "}]");

        assertThat(check(job).allowed()).isEqualTo(allowed);
    }

    @ParameterizedTest
    @CsvSource({"63, true", "64, false"})
    void theQueuesNameMustFitThePodsLabel(int length, boolean allowed) {
        String queue = "q".repeat(length);
        ObjectNode job = job(ONE_TASK + "queue: " + queue);

        assertThat(JobRules.check(creating(job), queues(object(queue, "")), SETTINGS)
                        .allowed())
                .isEqualTo(allowed);
    }

    @Test
    void anOverlongJobNameIsOneError() {
        assertThat(check(object("x".repeat(64), ONE_TASK)).errors())
                .singleElement()
                .asString()
                .contains("has 64 characters");
    }

    @Test
    void aDottedNameIsDeniedOnlyWhereAServiceNeedsIt() {
        assertOnly(check(object("v1.2", ONE_TASK)).warnings(), "metadata.name: \"v1.2\" has a dot");
        assertOnly(
                check(object("v1.2", ONE_TASK + "plugins: {pytorch: []}")).errors(),
                "metadata.name: \"v1.2\" must have no dot");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            requests: {cpu: 2}                      | true
            requests: {cpu: 2000m}                  | true
            limits: {cpu: 1}                        | true
            requests: {cpu: 1500m}                  | false
            requests: {cpu: 0}                      | false
            requests: {memory: 1}, limits: {cpu: 1} | false
            claims: []                              | false
            """)
    void aNumaPolicyNeedsWholeCpusInEveryContainer(String resources, boolean allowed) {
        for (String kind : List.of("containers", "initContainers")) {
            String task = "{topologyPolicy: restricted, template: {spec: {%s: [{resources: {%s}}]}}}"
                    .formatted(kind, resources);

            assertThat(check(job("tasks: [" + task + "]")).allowed()).isEqualTo(allowed);
        }
    }

    @Test
    void aChainOfAThousandTasksIsAcceptedAndOneMoreIsNot() {
        IntFunction<ObjectNode> chain = length -> job(IntStream.range(1, length)
                .mapToObj(i -> "{name: t%d, dependsOn: {name: [t%d]}}".formatted(i, i + 1))
                .collect(Collectors.joining(", ", "tasks: [", ", {name: t" + length + "}]")));

        assertThat(check(chain.apply(1_000)).errors()).isEmpty();
        assertOnly(
                check(chain.apply(1_001)).errors(), "spec.tasks: 1001 tasks are too many; a job may have at most 1000");
    }

    @Test
    void noErrorHidesAnother() {
        ValidationResult result =
                check(job("queue: gone, plugins: {mpi: []}, minAvailable: 5, tasks: [{name: a}, {name: a}]"));

        assertThat(result.errors())
                .extracting(error -> error.substring(0, error.indexOf(':')))
                .containsExactly("spec.queue", "spec.tasks[1].name", "spec.minAvailable", "spec.plugins[mpi]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            pytorch: [--prot=1]                   | true  | spec.plugins[pytorch][0]: "--prot" is ignored, as it is not one of --master, --worker, --port,
            env: [x]                              | true  | spec.plugins[env][0]: "x" is ignored, as the plugin takes no arguments
            svc: [--disable-network-policy=yes]   | true  | spec.plugins[svc][0]: --disable-network-policy is "yes", and must be true or false
            ssh: [--ssh-port=70000]               | true  | spec.plugins[ssh][0]: --ssh-port is "70000", and must be a port from 1 to 65535; the default, "22", is used
            ssh: [--ssh-private-key=k]            | true  | spec.plugins[ssh]: --ssh-private-key and --ssh-public-key
            tensorflow: [--ps=mastr]              | true  | spec.plugins[tensorflow]: the ps task "mastr" does not exist
            ray: [--head=master]                  | true  | spec.plugins[ray]: the head task has no container "head"
            mpi: [--port, 22; reboot]             | false | spec.plugins[mpi][1]: --port is "22; reboot", and must be a port
            mpi: [--port]                         | false | spec.plugins[mpi][0]: --port has no value
            ssh: [--ssh-key-file-path=]           | false | spec.plugins[ssh]: --ssh-key-file-path is empty
            """)
    void aWrongPluginArgumentIsNamed(String plugin, boolean runs, String line) {
        ValidationResult result = check(job(
                "tasks: [{name: master, replicas: 1, template: {spec: {restartPolicy: Never, containers: [{name: c}]}}}], plugins: {"
                        + plugin + "}"));

        assertOnly(runs ? result.warnings() : result.errors(), line);
        assertThat(result.allowed()).isEqualTo(runs);
    }

    @ParameterizedTest
    @CsvSource({
        "merapi.io/suspend, yes, true",
        "merapi.io/active-deadline, 3600, 1h",
        "merapi.io/active-deadline, 0s, 1s"
    })
    void ourAnnotationsAreChecked(String key, String wrong, String right) {
        assertOnly(
                check(AdmissionFixtures.annotated(job(ONE_TASK), key, wrong)).errors(),
                "metadata.annotations[" + key + "]: \"" + wrong + "\" is");
        assertThat(check(AdmissionFixtures.annotated(job(ONE_TASK), key, right)).errors())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"argoproj.io/v1alpha1, 0, 1", "argoproj.io/v1alpha1, 10, 0", "apps/v1, 0, 0"})
    void aTtlTooShortForArgoGetsAWarning(String owner, int seconds, int warnings) {
        ObjectNode job = with(
                job(ONE_TASK + "ttlSecondsAfterFinished: " + seconds),
                "/metadata/ownerReferences",
                "[{apiVersion: " + owner + "}]");
        assertThat(check(job).warnings())
                .hasSize(warnings)
                .allMatch(line -> line.startsWith("spec.ttlSecondsAfterFinished: Argo"));
    }
}
