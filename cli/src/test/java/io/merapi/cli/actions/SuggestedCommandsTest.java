package io.merapi.cli.actions;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.Terminal;
import io.merapi.inmemory.store.StoredObject;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** The commands that cancel suggests for the workloads of other controllers. */
class SuggestedCommandsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            apps             | Deployment | kubectl scale deployment.apps/w --replicas=0
            batch            | Job        | kubectl patch job.batch/w --type=merge -p '{"spec":{"suspend":true}}'
            batch.volcano.sh | Job        | kubectl merapi cancel vcjob/w
            ray.io           | RayJob     | kubectl delete rayjob.ray.io/w
            example.com      | Unknown    | kubectl delete unknown.example.com/w""")
    void theCommandReachesTheSameClusterAndNamespace(String group, String kind, String command) {
        var nowhere = new PrintWriter(Writer.nullWriter());
        var options = new ClusterOptions(new Terminal(InputStream.nullInputStream(), nowhere, nowhere, false));
        CommandLine.populateCommand(options, "-n", "team", "--context", "a b");
        var workload = new WorkloadRef(group, kind, "w");

        assertThat(new SuggestedCommands(options).howToCancel(new OtherWorkload(workload, workload, false)))
                .endsWith(command + " -n team '--context=a b'");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            batch/v1                  | Job        | CronJob.batch/top   | pod/p           | job.batch/own  | true
            batch/v1                  | Job        | CronJob.batch/top   | job/own         | job.batch/own  | true
            batch/v1                  | Job        | CronJob.batch/top   | podgroup/g      | job.batch/own  | true
            batch/v1                  | Job        | CronJob.batch/top   | top             | cronjob.batch/top | false
            apps/v1                   | ReplicaSet | Deployment.apps/top | pod/p           | deployment/top | false
            ray.io/v1                 | RayCluster | RayJob.ray.io/top   | raycluster/own  | rayjob/top     | false
            apps/v1                   | StatefulSet | ''                 | own             | statefulset/own | false""")
    void theCommandIsForTheOwnerButNotForASchedule(
            String apiVersion, String kind, String higherOwners, String named, String whole, boolean isScheduledRun) {
        String owner =
                "namespace: team, ownerReferences: [{apiVersion: %s, kind: %s, name: own, uid: o, controller: true}]"
                        .formatted(apiVersion, kind);
        var cluster = new ClusterSnapshot(
                Instant.EPOCH,
                ClusterSnapshot.SchedulerSettings.BUILT_IN,
                List.of(
                        object(Pod.class, "name: p, annotations: {scheduling.k8s.io/group-name: g}, " + owner),
                        object(
                                PodGroup.class,
                                "name: g, annotations: {merapi.io/higher-owners: '" + higherOwners + "'}, " + owner)));

        OtherWorkload other = OtherWorkload.of(NamedWorkload.find(cluster, "team", named));

        assertThat(other.whole()).hasToString(whole);
        assertThat(other.isScheduledRun()).isEqualTo(isScheduledRun);
    }

    private static StoredObject object(Class<? extends HasMetadata> kind, String metadata) {
        return new StoredObject(
                kind, new KubernetesSerialization().unmarshal("metadata: {" + metadata + "}", ObjectNode.class));
    }
}
