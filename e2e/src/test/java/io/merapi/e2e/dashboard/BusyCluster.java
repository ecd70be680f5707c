package io.merapi.e2e.dashboard;

import static io.merapi.e2e.dashboard.Manifests.node;
import static io.merapi.e2e.dashboard.Manifests.queue;
import static io.merapi.e2e.dashboard.Manifests.vcjob;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.simulate.Simulation;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A crowded cluster, made by the real controller and scheduler in virtual time: 12 queues, 51 running jobs of which one
 * is 3 days old, 254 waiting jobs, and jobs that were preempted, suspended, restarted or have failed in the last hour.
 */
final class BusyCluster {
    static final Instant NOW = ServedDashboard.START.plus(Duration.ofDays(3));

    /** With the queues default and urgent, they are 12. */
    static final List<String> TEAMS = List.of(
            "vision",
            "speech",
            "ml",
            "ml-infra",
            "robotics",
            "ranking",
            "genomics",
            "forecasting",
            "inference",
            "foundation-models-pretraining");

    static final ClusterSnapshot SNAPSHOT = new BusyCluster().snapshot();

    private final Simulation simulation;

    private BusyCluster() {
        var manifests = new StringBuilder(
                "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}\n");
        IntStream.range(0, 8).forEach(index -> manifests.append(node("gpu-" + index, 8)));
        TEAMS.forEach(team -> manifests.append(queue(team, "reclaimable: false")));
        manifests.append(queue("urgent", "reclaimable: false, capability: {nvidia.com/gpu: 1}"));
        manifests.append(
                vcjob("language", "three-days-old").queue(TEAMS.getLast()).gpus(8));
        simulation = ServedDashboard.simulate(
                manifests.toString(),
                Duration.ZERO,
                SchedulerConfig.BUILT_IN.replace("allocate,", "allocate, preempt,"));
    }

    private ClusterSnapshot snapshot() {
        failMoreOftenThanIsRecorded();
        failAndBeRetried();
        submit(ofHours(5), vcjob("vision", "this-morning").queue("vision").runFor(ofSeconds(40)));
        for (int index = 0; index < 48; index++) {
            String team = TEAMS.get(index < 14 ? 0 : index % 9);
            submit(
                    ofSeconds(3500 - 10L * index),
                    vcjob(team, "train-" + index).queue(team).user(user(index)));
        }
        failSixTimes();
        endInDifferentWays();
        submit(ofMinutes(10), vcjob("vision", "victim").queue("urgent"));
        submit(ofSeconds(567), vcjob("vision", "preemptor").queue("urgent").spec("priorityClassName: high"));
        submit(ofMinutes(5), sweep(0, 5));
        submit(ofSeconds(40), sweep(5, 253));
        return simulation.runUntil(NOW).snapshot();
    }

    /** Each of these jobs needs a whole node, and none is free. */
    private static String sweep(int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(index -> {
                    String team = TEAMS.get(index % TEAMS.size());
                    return vcjob(team, "hyperparameter-sweep-" + index)
                            .queue(team)
                            .gpus(8)
                            .user(user(index))
                            .toString();
                })
                .collect(Collectors.joining());
    }

    private static String user(int index) {
        return "user-" + (char) ('a' + index % 5);
    }

    /** Its names are also long, and have no place to break a line. */
    private void failMoreOftenThanIsRecorded() {
        String namespace = "n".repeat(63);
        String name = "crashloop" + "x".repeat(40);
        submit(
                ofHours(20),
                vcjob(namespace, name)
                        .queue("ml")
                        .user("u".repeat(80))
                        .spec("maxRetry: 23, policies: [{event: PodFailed, action: RestartJob}]"));
        for (int failure = 1; failure <= 23; failure++) {
            fail(ofHours(20).minusMinutes(30L * failure), namespace + "/" + name + "-worker-0", 1);
        }
    }

    private void failAndBeRetried() {
        submit(ofHours(8), vcjob("ml", "second-try").queue("ml"));
        fail(ofMinutes(450), "ml/second-try-worker-0", 1);
        patch(ofHours(6), Job.class, "ml/second-try", "{metadata: {annotations: {" + Keys.RETRY + ": '1'}}}");
        fail(ofMinutes(330), "ml/second-try-worker-0", 1);
    }

    private void failSixTimes() {
        submit(
                ofMinutes(48),
                vcjob("speech", "restarts")
                        .queue("speech")
                        .spec("maxRetry: 10, policies: [{event: PodFailed, action: RestartJob}]"));
        for (int failure = 1; failure <= 6; failure++) {
            fail(ofMinutes(48 - 4 * failure), "speech/restarts-worker-0", 130 + failure);
        }
    }

    private void endInDifferentWays() {
        submit(ofMinutes(23), vcjob("vision", "resnet50-imagenet-lr-sweep-0001").queue("vision"));
        submit(
                ofMinutes(23),
                vcjob("vision", "resnet50-imagenet-lr-sweep-0002")
                        .queue("vision")
                        .runFor(ofMinutes(4)));
        submit(ofMinutes(22), vcjob("ml", "paused").queue("ml"));
        fail(ofMinutes(19), "vision/resnet50-imagenet-lr-sweep-0001-worker-0", 2);
        patch(ofMinutes(17), Job.class, "ml/paused", "{metadata: {annotations: {" + Keys.SUSPEND + ": 'true'}}}");
        submit(ofMinutes(15), """
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {namespace: ml, name: export},
                  spec: {minMember: 1, queue: ml}}
                ---
                {apiVersion: v1, kind: Pod, metadata: {namespace: ml, name: export, annotations: {scheduling.k8s.io/group-name: export}},
                  spec: {schedulerName: volcano, restartPolicy: Never, containers: [{name: main, image: main}]}}
                """);
        fail(ofMinutes(13), "ml/export", 1);
    }

    private void submit(Duration ago, Object manifests) {
        simulation.runUntil(NOW.minus(ago));
        ManifestReader.read("test", manifests.toString())
                .forEach(document -> simulation.apply(
                        new StoredObject(SchedulingKinds.of(document.json()).orElseThrow(), document.json())));
        simulation.settle();
    }

    /** Reports the pod's end, as its kubelet would. */
    private void fail(Duration ago, String pod, int exitCode) {
        patch(ago, Pod.class, pod, """
                {status: {phase: Failed, containerStatuses: [{name: main,
                  state: {terminated: {exitCode: %d, reason: Error, finishedAt: '%s'}}}]}}""".formatted(exitCode, NOW.minus(ago)));
    }

    private void patch(Duration ago, Class<? extends HasMetadata> kind, String key, String yaml) {
        simulation.runUntil(NOW.minus(ago));
        simulation.patch(
                simulation.find(kind, key).orElseThrow(),
                new KubernetesSerialization().unmarshal("---\n" + yaml, JsonNode.class));
    }
}
