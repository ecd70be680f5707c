package io.merapi.sandbox;

import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.Executables;
import io.merapi.sandbox.host.SandboxException;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Starts, finds and stops the processes of one sandbox. A process is recognised by a marker variable in its
 * environment. The pid file is not used for that, because the pid may have been reused and the file may have been
 * deleted.
 */
final class ComponentProcesses {
    private static final String MARKER_VARIABLE = "MERAPI_SANDBOX_PROCESS";
    /**
     * Variables that are not inherited, because they could point a process at another cluster, a proxy or another
     * configuration.
     */
    private static final Pattern CLUSTER_VARIABLES =
            Pattern.compile("(?i)KUBERNETES_.*|ETCD_.*|.*_PROXY|MERAPI_SCHEDULER_CONF");

    private static final Duration GRACE_PERIOD = Duration.ofSeconds(10);

    private final SandboxDir dir;

    ComponentProcesses(SandboxDir dir) {
        this.dir = dir;
    }

    /**
     * Starts the process in its own session and without our standard streams, so that it outlives ./dev and keeps no
     * pipe open.
     */
    Process start(Component component, LaunchSpec launchSpec) throws IOException {
        var command = new ArrayList<>(launchSpec.command());
        command.addFirst(Executables.require("setsid").toString());
        ProcessBuilder builder = processBuilder(dir, command, launchSpec.environment(), dir.log(component));
        builder.environment().put(MARKER_VARIABLE, marker(component));
        Process process = builder.start();
        Files.writeString(dir.pid(component), process.pid() + "\n");
        return process;
    }

    static ProcessBuilder processBuilder(
            SandboxDir dir, List<String> command, Map<String, String> environment, Path log) {
        var builder = new ProcessBuilder(command)
                .directory(dir.path().toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(log.toFile()));
        builder.environment().keySet().removeIf(CLUSTER_VARIABLES.asMatchPredicate());
        builder.environment().putAll(environment);
        return builder;
    }

    Optional<ProcessHandle> find(Component component) {
        String variable = "\0" + MARKER_VARIABLE + "=" + marker(component) + "\0";
        return ProcessHandle.allProcesses()
                .filter(process -> ("\0" + readProcFile(process, "environ")).contains(variable))
                .findFirst();
    }

    /** Sends SIGTERM, and SIGKILL 10 seconds later. Returns whether the process was running. */
    boolean stop(Component component) throws IOException {
        return terminate(component, process -> {
            process.destroy();
            return Await.isTrueWithin(GRACE_PERIOD, () -> hasEnded(process));
        });
    }

    boolean kill(Component component) throws IOException {
        return terminate(component, _ -> false);
    }

    private boolean terminate(Component component, Predicate<ProcessHandle> stopGracefully) throws IOException {
        Optional<ProcessHandle> running = find(component);
        running.filter(stopGracefully.negate()).ifPresent(process -> {
            process.destroyForcibly();
            if (!Await.isTrueWithin(GRACE_PERIOD, () -> hasEnded(process))) {
                throw new SandboxException(component + " (pid " + process.pid() + ") is still there after SIGKILL");
            }
        });
        if (dir.isSandbox()) {
            Files.deleteIfExists(dir.pid(component));
        }
        return running.isPresent();
    }

    /**
     * Counts a zombie as ended. In a container there may be no init process to reap it, and Java reports a zombie as
     * alive.
     */
    private static boolean hasEnded(ProcessHandle process) {
        String status = readProcFile(process, "status");
        return !process.isAlive() || (status.contains("State:\tZ") && status.contains("Threads:\t1\n"));
    }

    private String marker(Component component) {
        return component + "@" + dir.path().toUri().toASCIIString().replaceFirst("/$", "");
    }

    /** Returns an empty string if the process has ended or belongs to another user. */
    private static String readProcFile(ProcessHandle process, String file) {
        try {
            return Files.readString(Path.of("/proc", Long.toString(process.pid()), file), StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }
}
