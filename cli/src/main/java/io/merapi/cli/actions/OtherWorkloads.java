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
record OtherWorkloads(ClusterOptions cluster) {
    private static final String SUSPEND = "{\"spec\":{\"suspend\":true}}";

    String howToCancel(WorkloadRef workload) {
        if (workload.isVcjob()) {
            return "that is a part of " + workload + "; to cancel the whole job, run: "
                    + kubectl("merapi", "cancel", workload.toString());
        }
        String stop = switch (workload.kind() + "." + workload.group()) {
            case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps" ->
                "to stop it, run: " + kubectl("scale", qualified(workload), "--replicas=0");
            case "CronJob.batch", "CronJob.batch.volcano.sh", "CronWorkflow.argoproj.io" ->
                "cancel each of its runs by name, and to start no more, run: " + patch(workload, SUSPEND);
            case "Job.batch",
                    "JobSet.jobset.x-k8s.io",
                    "RayJob.ray.io",
                    "RayCluster.ray.io",
                    "TrainJob.trainer.kubeflow.org" -> "to stop it, run: " + patch(workload, SUSPEND);
            case "PyTorchJob.kubeflow.org", "TFJob.kubeflow.org", "MPIJob.kubeflow.org" ->
                "to stop it, run: " + patch(workload, "{\"spec\":{\"runPolicy\":{\"suspend\":true}}}");
            case "Workflow.argoproj.io" ->
                "to stop it, run: " + patch(workload, "{\"spec\":{\"shutdown\":\"Terminate\"}}");
            case "PodGroup.scheduling.volcano.sh" -> "delete its pods, or whatever creates them";
            default -> "to stop it, delete it: " + kubectl("delete", qualified(workload));
        };
        return workload + " is not a vcjob or a JobFlow; " + stop;
    }

    String howToRetry(WorkloadRef workload) {
        if (workload.isVcjob()) {
            return "that is a part of " + workload + "; to retry the whole job, run: "
                    + kubectl("merapi", "retry", workload.toString());
        }
        String again = switch (workload.kind() + "." + workload.group()) {
            case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps" ->
                "to restart it, run: " + kubectl("rollout", "restart", qualified(workload));
            case "CronJob.batch.volcano.sh" -> "to run it now, run: " + kubectl("merapi", "run", workload.name());
            case "CronJob.batch" ->
                "to run it now, run: "
                        + kubectl("create", "job", workload.name() + "-manual", "--from=cronjob/" + workload.name());
            case "Workflow.argoproj.io" -> "use argo retry";
            default -> "delete it, and submit its manifest again";
        };
        return workload + " is not a vcjob or a JobFlow; " + again;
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
