package io.merapi.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.BindingBuilder;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.NamespacedKubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.sandbox.Kubectl;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.CommandResult;
import io.merapi.sandbox.kubelet.PodBehavior;
import io.merapi.sandbox.kubelet.SimulatedNodes;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;

/** One test's handle on the shared sandbox. Names are looked up in the test's own namespace. */
public final class Cluster {
    /**
     * The fully qualified name, because other tests install other schedulers' PodGroup CRDs, which kubectl would then
     * prefer.
     */
    public static final String POD_GROUPS = "podgroups.scheduling.volcano.sh";

    public static final Duration TIMEOUT = Duration.ofSeconds(Long.getLong("timeout", 60));

    private final Sandbox sandbox;
    private final SchedulerConfFile conf;
    private final String namespace;
    private final KubernetesClient client;
    private final Kubectl kubectl;
    private final Map<Component, ServiceProbe> probes = new EnumMap<>(Component.class);

    Cluster(Sandbox sandbox, SchedulerConfFile conf, String namespace) {
        this.sandbox = sandbox;
        this.conf = conf;
        this.namespace = namespace;
        this.client = sandbox.client().adapt(NamespacedKubernetesClient.class).inNamespace(namespace);
        this.kubectl = new Kubectl(sandbox, namespace);
        Component.SERVICES.forEach(service -> probes.put(service, new ServiceProbe(sandbox, service)));
    }

    public String namespace() {
        return namespace;
    }

    /** The administrator's client, in the test's namespace. It is shared: do not close it. */
    public KubernetesClient client() {
        return client;
    }

    public Sandbox sandbox() {
        return sandbox;
    }

    /**
     * Creates a namespace, and waits for its default service account, which pods need. It is deleted before the next
     * test.
     */
    public void createNamespace(String name) {
        client.resource(new NamespaceBuilder()
                        .withNewMetadata()
                        .withName(name)
                        .endMetadata()
                        .build())
                .create();
        eventually(() -> assertThat(client.serviceAccounts()
                        .inNamespace(name)
                        .withName("default")
                        .get())
                .isNotNull());
    }

    public Cluster add(NodeFixture... nodes) {
        Arrays.stream(nodes).forEach(node -> SimulatedNodes.register(client, node.build()));
        return this;
    }

    /** Adds node-0, node-1 and so on. */
    public Cluster addNodes(int count, UnaryOperator<NodeFixture> shape) {
        IntStream.range(0, count).forEach(index -> add(shape.apply(NodeFixture.node("node-" + index))));
        return this;
    }

    public CommandResult kubectl(String... arguments) {
        return kubectl.run(arguments);
    }

    public CommandResult kubectlWithInput(String input, String... arguments) {
        return kubectl.runWithInput(input, arguments);
    }

    /** Runs kubectl apply, which must succeed. */
    public CommandResult apply(String yaml) {
        return tryApply(yaml).orThrow();
    }

    public CommandResult tryApply(String yaml) {
        return kubectlWithInput(yaml, "apply", "-f", "-");
    }

    /** Runs kubectl create as a server-side dry run, which calls the webhooks and stores nothing. */
    public CommandResult dryRun(String yaml, String... flags) {
        return kubectlWithInput(
                yaml,
                Stream.concat(Stream.of("create", "--dry-run=server", "-f", "-"), Stream.of(flags))
                        .toArray(String[]::new));
    }

    /** Creates the objects in order. Much quicker than kubectl. */
    public void create(String yaml) {
        client.resourceList(yaml)
                .items()
                .forEach(object -> client.resource(object).create());
    }

    public Job job(String name) {
        return get(Job.class, name);
    }

    public JobStatus jobStatus(String name) {
        return job(name).getStatus();
    }

    public PodGroup podGroup(String name) {
        return get(PodGroup.class, name);
    }

    public Queue queue(String name) {
        return get(Queue.class, name);
    }

    public QueueStatuses queues() {
        return new QueueStatuses(this);
    }

    public Pod pod(String name) {
        return get(Pod.class, name);
    }

    /** Fails if there is no such object. */
    public <T extends HasMetadata> T get(Class<T> kind, String name) {
        T object = client.resources(kind).withName(name).get();
        assertThat(object).as("%s %s", kind.getSimpleName(), name).isNotNull();
        return object;
    }

    public <T extends HasMetadata> List<T> list(Class<T> kind) {
        return client.resources(kind).list().getItems();
    }

    public List<Pod> pods() {
        return list(Pod.class);
    }

    public List<Pod> runningPods() {
        return pods().stream()
                .filter(pod -> "Running".equals(pod.getStatus().getPhase()))
                .toList();
    }

    public List<Pod> podsOf(String job) {
        return client.pods().withLabel(Keys.JOB_NAME, job).list().getItems();
    }

    public List<Event> eventsOf(String name) {
        return client.v1()
                .events()
                .withField("involvedObject.name", name)
                .list()
                .getItems();
    }

    public void awaitEvent(String object, String reason, String expectedText) {
        eventually(() -> assertThat(eventsOf(object))
                .anyMatch(event ->
                        event.getReason().equals(reason) && event.getMessage().contains(expectedText)));
    }

    public void patch(Class<? extends HasMetadata> kind, String name, String mergePatch) {
        client.resources(kind).withName(name).patch(PatchContext.of(PatchType.JSON_MERGE), mergePatch);
    }

    /** Binds a pod, as a scheduler would. */
    public void bind(String pod, String node) {
        client.raw(
                "/api/v1/namespaces/" + namespace + "/pods/" + pod + "/binding",
                "POST",
                new BindingBuilder()
                        .withNewMetadata()
                        .withName(pod)
                        .endMetadata()
                        .withNewTarget()
                        .withKind("Node")
                        .withName(node)
                        .endTarget()
                        .build());
    }

    /** Makes the pod's containers exit, now or as soon as they run. Its restartPolicy decides what happens next. */
    public void endPod(String name, int exitCode) {
        patch(
                Pod.class,
                name,
                Json.text(Map.of(
                        "metadata",
                        Map.of(
                                "annotations",
                                Map.of(
                                        PodBehavior.DURATION,
                                        "0s",
                                        PodBehavior.EXIT_CODE,
                                        Integer.toString(exitCode))))));
    }

    /**
     * Waits until the assertions hold. Until then any exception is retried too, such as one from a status that is still
     * null.
     */
    public void eventually(ThrowingRunnable assertions) {
        Await.atMost(TIMEOUT).untilAsserted(() -> {
            try {
                assertions.run();
            } catch (RuntimeException e) {
                throw new AssertionError(e.toString(), e);
            }
        });
    }

    /** Waits until the assertions hold, and then checks that they go on holding for a second. */
    public void eventuallyAndConsistently(ThrowingRunnable assertions) {
        eventually(assertions);
        Await.atMost(TIMEOUT).during(Duration.ofSeconds(1)).failFast(assertions).until(() -> true);
    }

    /**
     * Starts a stopped component, and waits until it is ready. Does nothing for one that {@code -Dservices} excludes.
     */
    public void start(Component component) {
        if (sandbox.settings().has(component)) {
            unchecked(() -> sandbox.start(component));
        }
    }

    public void stop(Component component) {
        unchecked(() -> sandbox.stop(component));
    }

    public void kill(Component component) {
        unchecked(() -> sandbox.kill(component));
    }

    /**
     * Replaces the scheduler's configuration for this test, and waits until the scheduler has loaded or rejected it.
     */
    public void setSchedulerConf(String text) {
        conf.replace(sandbox, text);
    }

    /** Switches to the configuration of examples/homelab, which enables preemption and reclaim. */
    public void useHomelabSchedulerConf() {
        setSchedulerConf(unchecked(() -> Files.readString(ProjectPaths.current().example("homelab/scheduler.conf"))));
    }

    /** Sets one file of the controller's ConfigMap, for this test. */
    public void setControllerConf(String file, String text) {
        client.configMaps()
                .inNamespace("merapi-system")
                .resource(new ConfigMapBuilder()
                        .withNewMetadata()
                        .withName("merapi-controller-configmap")
                        .endMetadata()
                        .addToData(file, text)
                        .build())
                .serverSideApply();
    }

    /** The metrics, health endpoints and log of the admission service, the controller or the scheduler. */
    public ServiceProbe service(Component service) {
        return probes.get(service);
    }

    static <T> T unchecked(Callable<T> action) {
        try {
            return action.call();
        } catch (Exception e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }
}
