package io.merapi.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.Kubectl;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.config.SandboxSettings;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** A control plane without Merapi, for tests that install the chart. They share one, in e2e/target/bare. */
final class HelmTestCluster implements AutoCloseable {
    private final Sandbox sandbox;

    /** Injects the cluster into a test, after removing everything that the previous test installed. */
    static final class Resolver implements ParameterResolver {
        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == HelmTestCluster.class;
        }

        @Override
        public HelmTestCluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
            HelmTestCluster cluster = context.getRoot()
                    .getStore(ExtensionContext.Namespace.create(HelmTestCluster.class))
                    .computeIfAbsent(HelmTestCluster.class, _ -> new HelmTestCluster(), HelmTestCluster.class);
            cluster.removeInstalledObjects();
            return cluster;
        }
    }

    private HelmTestCluster() {
        try {
            ProjectPaths project = ProjectPaths.current();
            SandboxDir dir = SandboxDir.at(project.root().resolve("e2e/target/bare"));
            Sandbox.down(dir);
            Set<Component> components = EnumSet.complementOf(EnumSet.of(Component.KUBELET));
            sandbox = Sandbox.upWithoutMerapi(
                    dir, new SandboxSettings(project, components, Boolean.getBoolean("native"), null));
            Runtime.getRuntime().addShutdownHook(new Thread(sandbox::destroy));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Removes what Helm installed. Namespaces are kept, because deleting one takes seconds. */
    private void removeInstalledObjects() {
        killServices();
        client().secrets()
                .inAnyNamespace()
                .withLabel("owner", "helm")
                .list()
                .getItems()
                .forEach(release -> client().resource(release).delete());
        kubectl(
                "delete",
                "--all-namespaces",
                "--selector=app.kubernetes.io/managed-by=Helm",
                "validatingadmissionpolicies,validatingadmissionpolicybindings,"
                        + "mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterroles,clusterrolebindings,priorityclasses,"
                        + "deployments,poddisruptionbudgets,services,serviceaccounts,roles,rolebindings,configmaps,secrets");
        // CRDs are deleted one by one, because deleting the collection would leave their custom resources in etcd.
        crds().forEach(crd -> client().resource(crd).delete());
        eventually(() -> assertThat(crds()).isEmpty());
    }

    void killServices() {
        try {
            for (Component service : Component.SERVICES) {
                sandbox.kill(service);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Sandbox sandbox() {
        return sandbox;
    }

    KubernetesClient client() {
        return sandbox.client();
    }

    List<CustomResourceDefinition> crds() {
        return client().apiextensions().v1().customResourceDefinitions().list().getItems();
    }

    /** Runs helm, and throws if it fails. The kubectl methods do the same. */
    CommandResult helm(Helm helm, String... arguments) {
        return helm.run(sandbox.dir().kubeconfig(), "", arguments).orThrow();
    }

    CommandResult kubectl(String... arguments) {
        return kubectlWithInput("", arguments);
    }

    CommandResult kubectlWithInput(String input, String... arguments) {
        return new Kubectl(sandbox, "default").runWithInput(input, arguments).orThrow();
    }

    /** Runs kubectl get, and parses its JSON output. */
    JsonNode get(String... arguments) {
        return YamlDocuments.parse(kubectl(Stream.concat(Stream.of("get", "--output=json"), Stream.of(arguments))
                        .toArray(String[]::new))
                .stdout());
    }

    void eventually(ThrowingRunnable assertions) {
        Await.atMost(Cluster.TIMEOUT).ignoreExceptions().untilAsserted(assertions);
    }

    @Override
    public void close() {
        sandbox.close();
        sandbox.destroy();
    }
}
