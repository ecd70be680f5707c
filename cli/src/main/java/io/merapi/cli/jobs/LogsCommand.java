package io.merapi.cli.jobs;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.error.CommandException;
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
            description = "A vcjob's NAME, or KIND/NAME of any workload, such as deployment/llm or jobflow/etl.")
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
        var source = LogSource.find(client, clusterOptions.namespace(), name);
        if (follow) {
            follow(client, source);
        } else {
            List<StoredObject> pods = started(source.pods());
            if (pods.isEmpty()) {
                throw new CommandException("no pod of " + WireValues.quote(name)
                        + (task == null ? "" : " in task " + WireValues.quote(task))
                        + " has started; see kubectl merapi why, or wait with --follow");
            }
            pods.forEach(pod -> print(client, pod));
        }
        return failed.get() ? 1 : 0;
    }

    private void follow(ResourceClient client, LogSource source) throws InterruptedException {
        Map<String, Thread> readers = new HashMap<>();
        for (boolean ended = false; !ended && !terminal.out().checkError(); Thread.sleep(ended ? 0 : 1_000)) {
            ended = source.refresh();
            for (StoredObject pod : started(source.pods())) {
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

    private List<StoredObject> started(List<StoredObject> pods) {
        return pods.stream()
                .filter(pod -> !pod.text("/status/phase").equals("Pending")
                        && (task == null || task.equals(pod.annotation(Keys.TASK_SPEC))))
                .sorted(Comparator.comparing((StoredObject pod) -> pod.label(Keys.JOB_NAME))
                        .thenComparing(pod -> pod.annotation(Keys.TASK_SPEC))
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
