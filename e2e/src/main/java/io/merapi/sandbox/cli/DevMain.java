package io.merapi.sandbox.cli;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.merapi.bench.BenchCommand;
import io.merapi.bench.endurance.ChurnCommand;
import io.merapi.bench.endurance.FinishedPodsCommand;
import io.merapi.sandbox.InitialObjects;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.ShellEnvFile;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.EnumArguments;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.config.SandboxSettings;
import io.merapi.sandbox.demo.Demo;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The subcommands of ./dev that are written in Java: up, down, start, stop, demo and the benchmarks. Exits with 0 on
 * success, 1 on failure and 2 on a usage error.
 */
@Command(
        name = "./dev",
        subcommands = {BenchCommand.class, ChurnCommand.class, FinishedPodsCommand.class})
public final class DevMain {
    private static final String HOMELAB = "homelab";

    private final ProjectPaths project = ProjectPaths.current();

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new DevMain())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((usageError, _) -> {
                    System.err.println("dev: " + usageError.getMessage());
                    CommandLine.UnmatchedArgumentException.printSuggestions(
                            usageError, usageError.getCommandLine().getErr());
                    System.err.println("See ./dev --help");
                    return CommandLine.ExitCode.USAGE;
                })
                .setExecutionExceptionHandler((failure, _, _) -> {
                    System.err.println("dev: "
                            + switch (failure) {
                                case SandboxException _, KubernetesClientException _ -> failure.getMessage();
                                case FileSystemException e ->
                                    "cannot use " + e.getFile() + ": "
                                            + requireNonNullElse(
                                                    e.getReason(), e.getClass().getSimpleName());
                                case IOException e -> e.getMessage();
                                default -> throw failure;
                            });
                    return CommandLine.ExitCode.SOFTWARE;
                })
                .execute(arguments));
    }

    @Command
    void up(
            @Option(names = "--dir", paramLabel = "DIR") @Nullable Path dir,
            @Option(names = "--nodes", paramLabel = "homelab|none|FILE", defaultValue = HOMELAB) String nodes,
            @Option(names = "--scheduler-conf", paramLabel = "FILE") @Nullable Path conf,
            @Option(names = "--native") boolean nativeServices)
            throws IOException {
        try (Sandbox sandbox = launch(dir(dir), nodes, conf, nativeServices)) {
            System.out.println("The sandbox is up. Try:\n");
            printNextSteps(
                    sandbox.dir(),
                    "kubectl create -f " + shellPath(project.example("job.yaml")),
                    "kubectl get vcjob,pods");
        }
    }

    @Command
    void demo(
            @Option(names = "--dir", paramLabel = "DIR") @Nullable Path dir,
            @Option(names = "--keep") boolean keep,
            @Option(names = "--native") boolean nativeServices)
            throws IOException {
        // A demo that cleans up has a folder of its own, so that it can run beside the usual sandbox.
        SandboxDir sandboxDir = dir(dir == null && !keep ? project.root().resolve(".build/demo") : dir);
        try (Sandbox sandbox = launch(sandboxDir, HOMELAB, null, nativeServices)) {
            if (!keep) {
                Runtime.getRuntime().addShutdownHook(new Thread(sandbox::destroy));
            }
            new Demo(sandbox, System.out).run();
            if (keep) {
                System.out.println("\nThe sandbox is still up, and the demo's jobs still hold their nodes. Try:\n");
                printNextSteps(sandboxDir, "kubectl get vcjob,pods", "kubectl delete vcjob --all");
            }
        }
    }

    @Command
    void stop(
            @Parameters(paramLabel = "SERVICE") String name,
            @Option(names = "--dir", paramLabel = "DIR") @Nullable Path dir)
            throws IOException {
        Component component = EnumArguments.parse(Component.class, name);
        try (Sandbox sandbox = Sandbox.open(dir(dir))) {
            System.out.println(component + (sandbox.stop(component) ? " is stopped" : " was not running"));
        }
    }

    @Command
    void start(
            @Parameters(paramLabel = "SERVICE") String name,
            @Option(names = "--dir", paramLabel = "DIR") @Nullable Path dir,
            @Option(names = "--native") boolean nativeServices)
            throws IOException {
        Component component = EnumArguments.parse(Component.class, name);
        try (Sandbox sandbox = Sandbox.open(dir(dir))) {
            if (nativeServices && !sandbox.settings().nativeServices()) {
                throw new SandboxException(
                        "this sandbox runs its services on the JVM; --native is chosen with ./dev up");
            }
            System.out.println(component + (sandbox.start(component) ? " is ready" : " was already running"));
        }
    }

    @Command
    void down(@Option(names = "--dir", paramLabel = "DIR") @Nullable Path dir) throws IOException {
        SandboxDir sandboxDir = dir(dir);
        System.out.println(
                Sandbox.down(sandboxDir) ? "The sandbox is down" : "No sandbox was running in " + sandboxDir.path());
    }

    private Sandbox launch(SandboxDir dir, String nodes, @Nullable Path conf, boolean nativeServices)
            throws IOException {
        InitialObjects initialObjects = switch (nodes) {
            case HOMELAB -> InitialObjects.homelab(project);
            case "none" -> InitialObjects.EMPTY;
            default -> InitialObjects.read(requireReadable(Path.of(nodes), "--nodes takes homelab, none or a file"));
        };
        Path schedulerConf = conf != null
                ? requireReadable(conf, "--scheduler-conf takes a file")
                : nodes.equals(HOMELAB) ? project.example("homelab/scheduler.conf") : null;
        var settings = new SandboxSettings(project, EnumSet.allOf(Component.class), nativeServices, schedulerConf);
        System.out.println("Starting a sandbox in " + dir.path());
        Sandbox sandbox = Sandbox.up(dir, settings, step -> System.out.println("  " + step), initialObjects::install);
        // The scheduler starts even if its configuration has errors or warnings. They are easy to miss in its log, so
        // they are repeated here.
        dir.logTail(Component.SCHEDULER, Integer.MAX_VALUE)
                .lines()
                .filter(line -> line.matches(".* (WARN|ERROR) .*") && line.contains(schedulerConf + ": "))
                .forEach(line -> System.err.println("scheduler: " + line));
        return sandbox;
    }

    private static Path requireReadable(Path file, String usage) {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new SandboxException(usage + ", and \"" + file + "\" "
                    + (Files.exists(file) ? "is not a readable file" : "does not exist"));
        }
        return file.toAbsolutePath();
    }

    private SandboxDir dir(@Nullable Path given) throws IOException {
        if (given != null && given.toString().isEmpty()) {
            throw new SandboxException("--dir is empty");
        }
        return SandboxDir.at(given == null ? project.root().resolve(".sandbox") : given);
    }

    private void printNextSteps(SandboxDir dir, String... commands) throws IOException {
        System.out.println("  source " + shellPath(dir.env()));
        Arrays.stream(commands).forEach(command -> System.out.println("  " + command));
        System.out.println("  " + shellPath(project.root().resolve("dev")) + " down"
                + (dir.equals(dir(null)) ? "" : " --dir " + shellPath(dir.path())));
    }

    private static String shellPath(Path path) {
        Path here = Path.of("").toAbsolutePath();
        return ShellEnvFile.shellQuote(path.startsWith(here) ? Path.of(".").resolve(here.relativize(path)) : path);
    }
}
