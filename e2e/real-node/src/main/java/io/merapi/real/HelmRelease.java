package io.merapi.real;

import static io.merapi.real.RealCluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.readiness.Readiness;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Installs, upgrades, scales and uninstalls the chart, and inspects its pods. */
final class HelmRelease {
    /** Differs from the default, merapi-system, to expose any place where that name is hard-coded. */
    static final String NAMESPACE = "batch";

    static final Map<String, Integer> REPLICAS = Map.of("admission", 3, "controller", 2, "scheduler", 2);

    private final RealCluster cluster;
    private final ExternalCommand helm;
    private final List<String> chartAndValues;

    HelmRelease(RealCluster cluster, RealNode node, Path chart, String flavor) {
        this.cluster = cluster;
        helm = new ExternalCommand("helm", "--kubeconfig=" + node.kubeconfig(), "--namespace=" + NAMESPACE);
        chartAndValues = List.of(
                "real",
                chart.toString(),
                "--wait",
                "--set=image.flavor=" + flavor,
                "--set=admission.replicas=" + REPLICAS.get("admission"));
    }

    void install() {
        helm("install", "--create-namespace");
    }

    /** Changes every pod's template, as a new version would. */
    void upgrade() {
        helm("upgrade", "--set=common.podLabels.upgraded=once");
    }

    void uninstall() {
        helm.run("uninstall", "real", "--wait");
    }

    private void helm(String verb, String option) {
        helm.run(Stream.concat(Stream.of(verb, option), chartAndValues.stream()).toArray(String[]::new));
    }

    List<Pod> pods() {
        return cluster.client.pods().inNamespace(NAMESPACE).list().getItems();
    }

    List<Pod> pods(String service) {
        return cluster.client
                .pods()
                .inNamespace(NAMESPACE)
                .withLabel("app.kubernetes.io/component", service)
                .list()
                .getItems();
    }

    /** Waits until each service has exactly its number of replicas, all ready and none terminating. */
    void awaitSettled() {
        eventually(() -> REPLICAS.forEach((service, replicas) -> assertThat(pods(service))
                .extracting(pod -> Readiness.isPodReady(pod) && !pod.isMarkedForDeletion())
                .as("whether each pod of " + service + " is ready")
                .containsOnly(true)
                .hasSize(replicas)));
    }

    void scale(String service, int replicas) {
        cluster.kubectl.run(
                "scale", "--namespace=" + NAMESPACE, "deployment/merapi-" + service, "--replicas=" + replicas);
    }

    /** The identity in the service's lease, which begins with its pod's name. */
    String leader(String service) {
        return String.valueOf(cluster.client
                .leases()
                .inNamespace(NAMESPACE)
                .withName("merapi-" + service)
                .require()
                .getSpec()
                .getHolderIdentity());
    }

    /** Returns the release's pods, leases, warnings and latest log lines, to print after a failure. */
    String describe() {
        var text = new StringBuilder(cluster.kubectl.run("get", "pods,leases", "--namespace=" + NAMESPACE));
        text.append(cluster.kubectl.run("get", "pods", "--field-selector=spec.nodeName!="));
        text.append(cluster.kubectl.run("get", "events", "--namespace=" + NAMESPACE, "--field-selector=type=Warning"));
        return text.append(cluster.kubectl.run(
                        "logs",
                        "--namespace=" + NAMESPACE,
                        "--selector=app.kubernetes.io/name=merapi",
                        "--prefix",
                        "--tail=20",
                        "--ignore-errors"))
                .toString();
    }
}
