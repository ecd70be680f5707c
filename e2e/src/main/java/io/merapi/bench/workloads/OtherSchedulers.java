package io.merapi.bench.workloads;

import io.merapi.api.Keys;
import io.merapi.sandbox.Kubectl;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.CommandResult;
import io.merapi.sandbox.host.Executables;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Starts kube-scheduler or Volcano in a sandbox for comparison, with the administrator's kubeconfig. Neither listens on
 * a port.
 */
public final class OtherSchedulers {
    private static final String SCHEDULER = "vc-scheduler";
    private static final String CONTROLLER = "vc-controller-manager";
    private static final String CRDS = "crds";
    private static final String CONF = "volcano-scheduler.conf";
    private static final List<String> UNTHROTTLED = List.of("--kube-api-qps=5000", "--kube-api-burst=5000");

    private OtherSchedulers() {}

    /**
     * Returns the version of Volcano in the folder. Throws if a file is missing, so that this shows before anything is
     * started.
     */
    public static String volcanoVersion(Path folder) {
        for (String part : List.of(SCHEDULER, CONTROLLER, CRDS, CONF)) {
            Path path = folder.resolve(part);
            if (!Files.exists(path) || (part.startsWith("vc-") && !Files.isExecutable(path))) {
                throw new SandboxException("--volcano takes a folder with the programs " + SCHEDULER + " and "
                        + CONTROLLER + ", " + CONF + " and a folder " + CRDS + "; " + path
                        + (Files.exists(path) ? " is not executable" : " is missing"));
            }
        }
        return CommandResult.run(new ProcessBuilder(folder.resolve(SCHEDULER).toString(), "--version"), "")
                .orThrow()
                .stdout()
                .lines()
                .filter(line -> line.startsWith("Version: "))
                .map(line -> line.substring("Version: ".length()))
                .findFirst()
                .orElse("unknown");
    }

    static void startKubeScheduler(Sandbox sandbox) throws IOException {
        sandbox.startSubstitute(
                Component.SCHEDULER,
                command(sandbox, Executables.require("kube-scheduler"), UNTHROTTLED, "--secure-port=0"),
                Map.of());
    }

    static void startVolcano(Sandbox sandbox, Path folder, boolean tuned) throws IOException {
        var kubectl = new Kubectl(sandbox, "default");
        kubectl.run("delete", "crd", "--all").orThrow();
        kubectl.run("create", "--recursive", "--filename=" + folder.resolve(CRDS))
                .orThrow();
        Await.until(
                "Volcano's CRDs to be served",
                () -> kubectl.run("get", "vcjob,podgroup,queue").ok());
        List<String> rate = tuned ? UNTHROTTLED : List.of();
        var scheduler = command(sandbox, folder.resolve(SCHEDULER), rate, "--scheduler-conf=" + folder.resolve(CONF));
        var controller = command(sandbox, folder.resolve(CONTROLLER), rate);
        if (tuned) {
            scheduler.addAll(
                    List.of("--schedule-period=100ms", "--percentage-nodes-to-find=10", "--minimum-feasible-nodes=50"));
            controller.add("--worker-threads=32");
        }
        // The folder of Volcano's socket for changing the log level, relative to the sandbox's folder.
        Map<String, String> environment = Map.of("DEBUG_SOCKET_DIR", "state/volcano");
        sandbox.startSubstitute(Component.SCHEDULER, scheduler, environment);
        sandbox.startSubstitute(Component.CONTROLLER, controller, environment);
        Await.until(
                "Volcano to open the default queue; see " + sandbox.dir().log(Component.SCHEDULER) + " and "
                        + sandbox.dir().log(Component.CONTROLLER),
                () -> kubectl.run("get", "queue", Keys.DEFAULT_QUEUE, "--output=jsonpath={.status.state}")
                        .stdout()
                        .equals("Open"));
    }

    private static List<String> command(Sandbox sandbox, Path program, List<String> rate, String... flags) {
        var command = new ArrayList<>(
                List.of(program.toString(), "--kubeconfig=" + sandbox.dir().kubeconfig(), "--leader-elect=false"));
        command.addAll(rate);
        command.addAll(List.of(flags));
        return command;
    }
}
