package io.merapi.e2e.harness;

import io.merapi.api.Keys;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.EnumArguments;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.config.SandboxSettings;
import io.merapi.sandbox.kubelet.FakeKubelet;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * The one sandbox of a test run, in e2e/target/sandbox. {@code -Dnative} runs the native services; {@code
 * -Dservices=admission,controller} (or {@code none}) runs only some.
 */
final class SharedSandbox implements AutoCloseable {
    private final Sandbox sandbox;
    private final FakeKubelet kubelet;
    private final SchedulerConfFile conf;
    private final ClusterCleaner cleaner;
    private int tests;

    private SharedSandbox(Sandbox sandbox, SchedulerConfFile conf) {
        this.sandbox = sandbox;
        this.conf = conf;
        this.kubelet = new FakeKubelet(KubeconfigFile.read(sandbox.dir().kubeconfig()));
        this.cleaner = new ClusterCleaner(sandbox.client());
        Runtime.getRuntime().addShutdownHook(new Thread(sandbox::destroy));
    }

    static SharedSandbox start() {
        try {
            ProjectPaths project = ProjectPaths.current();
            SandboxDir dir = SandboxDir.at(project.root().resolve("e2e/target/sandbox"));
            Sandbox.down(dir);
            var conf = new SchedulerConfFile(dir, SchedulerConfig.BUILT_IN);
            var settings = new SandboxSettings(project, components(), Boolean.getBoolean("native"), conf.file());
            return new SharedSandbox(Sandbox.up(dir, settings, _ -> {}, SharedSandbox::createBuiltInQueues), conf);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Set<Component> components() {
        Set<Component> components = EnumSet.of(Component.CONTROLLER_MANAGER);
        switch (System.getProperty("services", "all")) {
            case "all" -> components.addAll(Component.SERVICES);
            case "none" -> {}
            case String names ->
                Arrays.stream(names.split(",", -1))
                        .map(name -> EnumArguments.parse(Component.class, name))
                        .forEach(components::add);
        }
        return components;
    }

    private static void createBuiltInQueues(Sandbox sandbox) {
        if (!sandbox.settings().has(Component.SCHEDULER)) {
            List<String> queues = List.of(Keys.ROOT_QUEUE, Keys.DEFAULT_QUEUE);
            queues.forEach(
                    name -> sandbox.client().resource("""
                    apiVersion: scheduling.volcano.sh/v1beta1
                    kind: Queue
                    metadata: {name: %s}
                    spec: {weight: 1}
                    """.formatted(name)).create());
            sandbox.awaitQueues(queues);
        }
    }

    /** Cleans up before each test and not after it, which saves the cleanup after the last test. */
    Cluster emptyCluster(Set<Component> without) {
        var cluster = new Cluster(sandbox, conf, "test-" + ++tests);
        for (Component component : Component.values()) {
            if (!without.contains(component)) {
                cluster.start(component);
            }
        }
        conf.restore(sandbox);
        cleaner.clean(cluster);
        without.forEach(cluster::stop);
        cluster.createNamespace(cluster.namespace());
        return cluster;
    }

    @Override
    public void close() {
        kubelet.close();
        sandbox.close();
        sandbox.destroy();
    }
}
