package io.merapi.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.merapi.api.batch.JobState;
import io.merapi.api.scheduling.PodGroup;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Submits Jobs and other manifests, and waits for what the scheduler does with them. */
public record Workloads(Cluster cluster) {
    public static final String HIGH_PRIORITY_CLASS = priorityClass("high", 100);

    public static String priorityClass(String name, int value) {
        return "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d}"
                .formatted(name, value);
    }

    public static String queue(String name, String spec) {
        return "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, spec: {%s}}"
                .formatted(name, spec);
    }

    /** Creates all the manifests with one kubectl command. */
    public void submit(Object... manifests) {
        cluster.kubectlWithInput(
                        Stream.of(manifests)
                                .map(manifest -> "---\n" + manifest + "\n")
                                .collect(Collectors.joining()),
                        "create",
                        "-f",
                        "-")
                .orThrow();
    }

    /** The pods that are bound and have not ended. */
    public List<Pod> boundPods(String job) {
        return cluster.podsOf(job).stream()
                .filter(pod -> pod.getSpec().getNodeName() != null
                        && !Set.of("Succeeded", "Failed")
                                .contains(pod.getStatus().getPhase()))
                .toList();
    }

    public List<Integer> boundCounts(String... jobs) {
        return Stream.of(jobs).map(job -> boundPods(job).size()).toList();
    }

    public List<String> nodesOf(String job) {
        return boundPods(job).stream().map(pod -> pod.getSpec().getNodeName()).toList();
    }

    public void finish(String job) {
        boundPods(job).forEach(pod -> cluster.endPod(pod.getMetadata().getName(), 0));
    }

    public void awaitBound(String job, int pods) {
        cluster.eventually(() -> assertThat(boundPods(job)).hasSize(pods));
    }

    public void awaitPhase(String job, String phase) {
        cluster.eventually(
                () -> assertThat(cluster.jobStatus(job).state().phase()).isEqualTo(phase));
    }

    public void awaitState(String job, String phase, String reason) {
        cluster.eventually(() -> assertThat(cluster.jobStatus(job).state())
                .extracting(JobState::phase, JobState::reason)
                .containsExactly(phase, reason));
    }

    /** Waits until the message in the job's status contains all these texts. */
    public void awaitMessage(String job, String... texts) {
        cluster.eventually(
                () -> assertThat(cluster.jobStatus(job).state().message()).contains(texts));
    }

    public void awaitReason(String job, String reason) {
        cluster.eventually(
                () -> assertThat(cluster.jobStatus(job).state().reason()).isEqualTo(reason));
    }

    /** Waits until the job has this many pods, and the scheduler has set a condition on each. */
    public void awaitUnschedulablePods(String job, int pods) {
        cluster.eventually(() -> assertThat(cluster.podsOf(job))
                .hasSize(pods)
                .allMatch(pod -> !pod.getStatus().getConditions().isEmpty()));
    }

    public PodGroup groupOf(String job) {
        return cluster.podGroup(groupNameOf(job));
    }

    public String groupNameOf(String job) {
        return job + "-" + cluster.job(job).getMetadata().getUid();
    }

    public PodCondition scheduledCondition(String pod) {
        return cluster.pod(pod).getStatus().getConditions().stream()
                .filter(condition -> condition.getType().equals("PodScheduled"))
                .findFirst()
                .orElseThrow();
    }
}
