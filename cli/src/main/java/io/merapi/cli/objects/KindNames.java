package io.merapi.cli.objects;

import io.fabric8.kubernetes.api.Pluralize;
import io.merapi.api.workload.WorkloadRef;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Matches a kind as kubectl takes it: singular, plural or short, in any case, and with or without its API group. */
public final class KindNames {
    /** By kind and group. They are listed here because a snapshot has no API server to ask. */
    private static final Map<String, List<String>> SHORT_NAMES = Map.ofEntries(
            Map.entry("Pod.", List.of("po")),
            Map.entry("Node.", List.of("no")),
            Map.entry("ReplicationController.", List.of("rc")),
            Map.entry("Deployment.apps", List.of("deploy")),
            Map.entry("ReplicaSet.apps", List.of("rs")),
            Map.entry("StatefulSet.apps", List.of("sts")),
            Map.entry("DaemonSet.apps", List.of("ds")),
            Map.entry("CronJob.batch", List.of("cj")),
            Map.entry("Job.batch.volcano.sh", List.of("vcjob", "vcjobs", "vj")),
            Map.entry("CronJob.batch.volcano.sh", List.of("cronvcjob", "cronvcjobs", "cronvj")),
            Map.entry("JobFlow.flow.volcano.sh", List.of("jf")),
            Map.entry("PodGroup.scheduling.volcano.sh", List.of("pg", "podgroup-v1beta1")),
            Map.entry("Queue.scheduling.volcano.sh", List.of("q", "queue-v1beta1")),
            Map.entry("Workflow.argoproj.io", List.of("wf")),
            Map.entry("CronWorkflow.argoproj.io", List.of("cwf", "cronwf")),
            Map.entry("Rollout.argoproj.io", List.of("ro")),
            Map.entry("SparkApplication.sparkoperator.k8s.io", List.of("sparkapp")),
            Map.entry("ScheduledSparkApplication.sparkoperator.k8s.io", List.of("scheduledsparkapp")),
            Map.entry("FlinkDeployment.flink.apache.org", List.of("flinkdep")),
            Map.entry("InferenceService.serving.kserve.io", List.of("isvc")),
            Map.entry("LeaderWorkerSet.leaderworkerset.x-k8s.io", List.of("lws")));

    private KindNames() {}

    /** {@code word} is for example deploy, Deployments, deployment.apps or deployments.v1.apps. */
    public static boolean matches(String word, WorkloadRef object) {
        String[] parts = word.toLowerCase(Locale.ROOT).split("\\.", 2);
        String singular = object.kind().toLowerCase(Locale.ROOT);
        return (parts[0].equals(singular)
                        || parts[0].equals(Pluralize.toPlural(singular))
                        || SHORT_NAMES
                                .getOrDefault(object.kind() + "." + object.group(), List.of())
                                .contains(parts[0]))
                && (parts.length == 1 || isGroup(parts[1], object.group()));
    }

    /** kubectl also takes the start of a group, unless that is itself a group, as batch is. */
    private static boolean isGroup(String suffix, String group) {
        String given = suffix.replaceFirst("^v\\d+((alpha|beta)\\d+)?(\\.|$)", "");
        return given.equals(group) || (!given.equals("batch") && group.startsWith(given + "."));
    }
}
