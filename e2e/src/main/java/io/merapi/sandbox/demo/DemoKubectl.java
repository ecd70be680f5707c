package io.merapi.sandbox.demo;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobState;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueStatus;
import io.merapi.sandbox.Kubectl;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.CommandResult;
import io.merapi.sandbox.host.SandboxException;
import io.merapi.sandbox.kubelet.PodBehavior;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Runs kubectl for the demo, and prints each command with its real output. Every statement that the demo prints is
 * first verified against the cluster.
 */
final class DemoKubectl {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final String POD_COLUMNS =
            "custom-columns=POD:.metadata.name,STATUS:.status.phase,NODE:.spec.nodeName";

    private final Sandbox sandbox;
    private final Kubectl kubectl;
    private final PrintStream out;

    DemoKubectl(Sandbox sandbox, PrintStream out) {
        this.sandbox = sandbox;
        this.kubectl = new Kubectl(sandbox, "default");
        this.out = out;
    }

    void printHeading(String title) {
        out.println("\n== " + title);
    }

    void verifyAndPrint(String statement, Callable<Boolean> isTrue) {
        if (!Await.isTrueWithin(TIMEOUT, isTrue)) {
            show("get", "vcjob,podgroups,pods", "-o", "wide");
            throw new SandboxException(
                    "the demo failed, because this did not come true: " + statement + "\nThe logs are in "
                            + sandbox.dir().log(Component.SCHEDULER).getParent());
        }
        out.println("\n" + statement);
    }

    CommandResult submit(String job) {
        return show("create", "-f", "examples/homelab/jobs/" + job + ".yaml");
    }

    /** Makes the job's simulated pods succeed. */
    void finish(String job) {
        show("annotate", "pods", "-l", Keys.JOB_NAME + "=" + job, PodBehavior.DURATION + "=0s")
                .orThrow();
    }

    void showPods(String job) {
        show("get", "pods", "-l", Keys.JOB_NAME + "=" + job, "-o", POD_COLUMNS).orThrow();
    }

    CommandResult show(String... arguments) {
        CommandResult result = kubectl.run(arguments);
        out.println("\n$ kubectl " + String.join(" ", arguments) + "\n" + result);
        return result;
    }

    boolean isRunning(String job, int pods) {
        return isInPhase(job, JobPhase.RUNNING)
                && podsOf(job).stream()
                                .filter(pod -> "Running".equals(pod.getStatus().getPhase()))
                                .count()
                        == pods;
    }

    boolean isInPhase(String job, JobPhase phase) {
        JobState state = state(job);
        return state != null && phase.wire().equals(state.phase());
    }

    boolean runsOnlyInNodeGroup(String job, String nodeGroup) {
        return nodesOf(job).stream()
                .allMatch(
                        node -> nodeGroup.equals(node.getMetadata().getLabels().get(Keys.NODE_GROUP)));
    }

    @Nullable
    JobState state(String job) {
        JobStatus status = job(job).getStatus();
        return status == null ? null : status.state();
    }

    List<Node> nodesOf(String job) {
        return podsOf(job).stream()
                .map(pod -> pod.getSpec().getNodeName())
                .filter(Objects::nonNull)
                .map(name -> sandbox.client().nodes().withName(name).require())
                .toList();
    }

    List<Pod> podsOf(String job) {
        return sandbox.client().pods().withLabel(Keys.JOB_NAME, job).list().getItems();
    }

    List<Pod> pods() {
        return sandbox.client().pods().list().getItems();
    }

    List<Pod> runningPods() {
        return pods().stream()
                .filter(pod -> "Running".equals(pod.getStatus().getPhase()) && !pod.isMarkedForDeletion())
                .toList();
    }

    /** The thousandths of a GPU that the queue's status reports. */
    long milliGpusOf(String queue) {
        QueueStatus status = sandbox.client()
                .resources(Queue.class)
                .withName(queue)
                .require()
                .getStatus();
        Quantity gpus = status == null ? null : status.allocated().get(Keys.ANY_GPU);
        return gpus == null ? 0 : Quantities.amount(Keys.ANY_GPU, gpus);
    }

    private Job job(String name) {
        return sandbox.client().resources(Job.class).withName(name).require();
    }

    void deleteAllJobs() {
        show("delete", "vcjob", "--all").orThrow();
        verifyAndPrint("The cluster is empty.", () -> pods().isEmpty());
    }
}
