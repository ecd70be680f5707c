package io.merapi.cli.jobs;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.Terminal;
import io.merapi.client.transport.ApiPath;
import io.merapi.inmemory.store.StoredObject;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** kubectl merapi logs: prints or follows the logs of all pods of one job. */
@Command(name = "logs", description = "Print the logs of all of a job's pods. Each line starts with its pod's name.")
public final class LogsCommand implements Callable<Integer> {
    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    /** Each followed pod keeps a connection to the API server open. */
    private static final int MAX_FOLLOWED_PODS = 256;

    @Parameters(
            paramLabel = "JOB",
            description = "The name of a vcjob, podgroup/NAME, or another workload such as deployment/NAME.")
    String name = "";

    @Option(
            names = {"-f", "--follow"},
            description = "Keep printing until the job ends, also from pods that start later.")
    boolean follow;

    @Option(names = "--tail", paramLabel = "LINES", description = "Print only this many of the last lines of each pod.")
    long tail = -1;

    @Option(names = "--task", paramLabel = "NAME", description = "Print only the logs of this task's pods.")
    @Nullable
    String task;

    @Option(
            names = {"-c", "--container"},
            paramLabel = "NAME",
            description = "The container. Defaults to each pod's default container.")
    @Nullable
    String container;

    private final AtomicBoolean failed = new AtomicBoolean();

    public LogsCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public Integer call() throws InterruptedException {
        ResourceClient client = clusterOptions.api();
        StoredObject job = find(client);
        if (follow) {
            follow(client, job);
        } else {
            List<StoredObject> pods = startedPods(client, job);
            if (pods.isEmpty()) {
                throw new CommandException("no pod of " + WireValues.quote(name)
                        + (task == null ? "" : " in task " + WireValues.quote(task))
                        + " has started; see kubectl merapi why, or wait with --follow");
            }
            pods.forEach(pod -> print(client, pod));
        }
        return failed.get() ? 1 : 0;
    }

    private StoredObject find(ResourceClient client) {
        String namespace = clusterOptions.namespace();
        String bareName = name.replaceFirst("^(podgroup|vcjob)/", "");
        if (!bareName.contains("/")) {
            return client.get(name.startsWith("podgroup/") ? PodGroup.class : Job.class, namespace, bareName);
        }
        return WorkloadNames.findGroup(client.list(PodGroup.class, namespace, "").stream(), name)
                .orElseThrow(() -> new CommandException(
                        "namespace " + WireValues.quote(namespace) + " has no PodGroup of " + WireValues.quote(name)));
    }

    private void follow(ResourceClient client, StoredObject job) throws InterruptedException {
        Map<String, Thread> readers = new HashMap<>();
        for (boolean ended = false; !ended && !terminal.out().checkError(); Thread.sleep(ended ? 0 : 1_000)) {
            StoredObject current = client.get(job.kind(), job.namespace(), job.name());
            ended = !(job.kind() == Job.class ? JobSummary.ofJob(current, null) : JobSummary.ofGroup(current))
                    .ended()
                    .isEmpty();
            for (StoredObject pod : startedPods(client, job)) {
                if (!readers.containsKey(pod.uid())
                        && readers.values().stream().filter(Thread::isAlive).count() >= MAX_FOLLOWED_PODS) {
                    throw new CommandException(
                            "at most " + MAX_FOLLOWED_PODS + " pods can be followed; choose some with --task");
                }
                readers.computeIfAbsent(pod.uid(), _ -> Thread.startVirtualThread(() -> print(client, pod)));
            }
        }
        for (Thread reader : terminal.out().checkError() ? List.<Thread>of() : readers.values()) {
            reader.join();
        }
    }

    private List<StoredObject> startedPods(ResourceClient client, StoredObject job) {
        boolean ofJob = job.kind() == Job.class;
        return client
                .list(
                        Pod.class,
                        job.namespace(),
                        ofJob ? ResourceClient.labelSelector(Keys.JOB_NAME + "=" + job.name()) : "")
                .stream()
                .filter(pod -> ofJob
                        ? pod.controller().path("uid").asText().equals(job.uid())
                        : pod.annotation(Keys.GROUP_NAME).equals(job.name()))
                .filter(pod -> !pod.text("/status/phase").equals("Pending")
                        && (task == null || task.equals(pod.annotation(Keys.TASK_SPEC))))
                .sorted(Comparator.comparing((StoredObject pod) -> pod.annotation(Keys.TASK_SPEC))
                        .thenComparingInt(pod -> Names.podIndex(pod.name())))
                .toList();
    }

    private void print(ResourceClient client, StoredObject pod) {
        String containerName = WireValues.textOr(
                container,
                WireValues.textOr(
                        pod.annotation("kubectl.kubernetes.io/default-container"),
                        pod.text("/spec/containers/0/name")));
        try {
            client.streamLines(
                    ApiPath.of(Pod.class, pod.namespace(), pod.name()) + "/log?container="
                            + ApiPath.escape(containerName) + "&follow=" + follow
                            + (tail < 0 ? "" : "&tailLines=" + tail),
                    line -> {
                        terminal.out().println("[" + pod.name() + "] " + line);
                        return !follow || !terminal.out().checkError();
                    });
        } catch (CommandException e) {
            failed.set(true);
            terminal.errorLine("error: " + pod.name() + ": " + e.getMessage());
        }
    }
}
