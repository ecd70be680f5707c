package io.merapi.cli.actions;

import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.ShellWords;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Says how to stop or rerun a workload that another controller owns. Merapi does not do it, because that controller
 * would create the pods again, and because each kind gives stopping a meaning of its own.
 */
record SuggestedCommands(ClusterOptions cluster) {
    private static final String SUSPEND = "{\"spec\":{\"suspend\":true}}";

    String howToCancel(OtherWorkload other) {
        WorkloadRef workload = other.whole();
        String delete = "to stop it, delete it: " + kubectl("delete", qualified(workload));
        String stop = switch (workload.kind() + "." + workload.group()) {
            case "Job.batch.volcano.sh" -> "to cancel it, run: " + kubectl("merapi", "cancel", workload.toString());
            case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps" ->
                "to stop it, run: " + kubectl("scale", qualified(workload), "--replicas=0");
            case "CronJob.batch",
                    "CronJob.batch.volcano.sh",
                    "CronWorkflow.argoproj.io",
                    "ScheduledSparkApplication.sparkoperator.k8s.io" ->
                "cancel each of its runs by name, and to start no more, run: " + patch(workload, SUSPEND);
            // A suspended run never ends, so under concurrencyPolicy Forbid its CronJob would start no other.
            case "Job.batch" -> other.isScheduledRun() ? delete : "to stop it, run: " + patch(workload, SUSPEND);
            // KubeRay suspends a RayJob only with shutdownAfterJobFinishes, which is off by default.
            case "RayJob.ray.io" -> delete;
            case "JobSet.jobset.x-k8s.io", "RayCluster.ray.io", "TrainJob.trainer.kubeflow.org" ->
                "to stop it, run: " + patch(workload, SUSPEND);
            case "PyTorchJob.kubeflow.org", "TFJob.kubeflow.org", "MPIJob.kubeflow.org" ->
                "to stop it, run: " + patch(workload, "{\"spec\":{\"runPolicy\":{\"suspend\":true}}}");
            case "Workflow.argoproj.io" ->
                "to stop it, run: " + patch(workload, "{\"spec\":{\"shutdown\":\"Terminate\"}}");
            case "PodGroup.scheduling.volcano.sh" -> "delete its pods, or whatever creates them";
            default -> delete;
        };
        return describe(other) + "; " + stop;
    }

    String howToRetry(OtherWorkload other) {
        WorkloadRef workload = other.whole();
        String again = switch (workload.kind() + "." + workload.group()) {
            case "Job.batch.volcano.sh" -> "to retry it, run: " + kubectl("merapi", "retry", workload.toString());
            case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps" ->
                "to restart it, run: " + kubectl("rollout", "restart", qualified(workload));
            case "CronJob.batch.volcano.sh" -> "to run it now, run: " + kubectl("merapi", "run", workload.name());
            case "CronJob.batch" ->
                "to run it now, run: "
                        + kubectl("create", "job", workload.name() + "-manual", "--from=cronjob/" + workload.name());
            case "Workflow.argoproj.io" -> "use argo retry";
            default ->
                other.isScheduledRun()
                        ? "start another run from the schedule that created it"
                        : "delete it, and submit its manifest again";
        };
        return describe(other) + "; " + again;
    }

    private static String describe(OtherWorkload other) {
        return other.whole().equals(other.named())
                ? other.named() + " is not a vcjob or a JobFlow"
                : other.named() + " is a part of " + other.whole();
    }

    /** A command that reaches the same cluster and namespace as this one. */
    String kubectl(String... words) {
        return ShellWords.join(Stream.of(
                        Stream.of("kubectl"),
                        Stream.of(words),
                        Stream.of("-n", cluster.namespace()),
                        cluster.clusterFlags().stream())
                .flatMap(part -> part)
                .toList());
    }

    private String patch(WorkloadRef workload, String patch) {
        return kubectl("patch", qualified(workload), "--type=merge", "-p", patch);
    }

    private static String qualified(WorkloadRef workload) {
        return workload.qualified().toLowerCase(Locale.ROOT);
    }
}
