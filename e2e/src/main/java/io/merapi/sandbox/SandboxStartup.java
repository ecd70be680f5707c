package io.merapi.sandbox;

import static io.merapi.sandbox.config.Component.ADMISSION;
import static io.merapi.sandbox.config.Component.APISERVER;
import static io.merapi.sandbox.config.Component.CONTROLLER;
import static io.merapi.sandbox.config.Component.CONTROLLER_MANAGER;
import static io.merapi.sandbox.config.Component.ETCD;
import static io.merapi.sandbox.config.Component.KUBELET;
import static io.merapi.sandbox.config.Component.SCHEDULER;

import io.merapi.api.Keys;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.config.Pki;
import io.merapi.sandbox.config.Ports;
import io.merapi.sandbox.config.SandboxSettings;
import io.merapi.sandbox.host.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * Starts the processes of a new sandbox and installs its manifests, in the order in which they depend on each other.
 */
record SandboxStartup(Sandbox sandbox, Consumer<String> progress) {
    /** Starts Kubernetes, installs the CRDs, and starts the Merapi services that the settings name. */
    void startAll() throws IOException {
        SandboxSettings settings = sandbox.settings();
        startApiServer();
        ManifestInstaller installer = sandbox.manifests();
        // The CRDs are installed before kube-controller-manager starts, because its garbage collector discovers new
        // kinds only every 30 seconds.
        installer.installCrds();
        installer.installPolicies();
        for (Component service : Component.SERVICES) {
            if (settings.has(service)) {
                writeKubeconfig(sandbox.dir().kubeconfig(service), installer.installAccount(service));
            }
        }
        if (settings.has(ADMISSION)) {
            installer.installWebhooks(Ports.https(sandbox.ports().webhooks()));
        }
        sandbox.launcher().startTogether(progress, CONTROLLER_MANAGER, KUBELET, ADMISSION);
        sandbox.launcher().startTogether(progress, CONTROLLER, SCHEDULER);
        sandbox.publishSchedulerConf();
        if (settings.has(CONTROLLER_MANAGER)) {
            Await.until(
                    "the default service account",
                    () -> sandbox.client().serviceAccounts().withName("default").get() != null);
        }
        if (settings.has(SCHEDULER)) {
            sandbox.awaitQueues(List.of(Keys.ROOT_QUEUE, Keys.DEFAULT_QUEUE));
        }
    }

    void startKubernetesOnly() throws IOException {
        startApiServer();
        sandbox.launcher().startTogether(progress, CONTROLLER_MANAGER, KUBELET);
    }

    void startInstalledServices() throws IOException {
        ManifestInstaller installer = sandbox.manifests();
        for (Component service : Component.SERVICES) {
            writeKubeconfig(sandbox.dir().kubeconfig(service), installer.createToken(service));
        }
        installer.redirectWebhooks(Ports.https(sandbox.ports().webhooks()));
        sandbox.launcher().startTogether(progress, ADMISSION, CONTROLLER, SCHEDULER);
    }

    private void startApiServer() throws IOException {
        String token = UUID.randomUUID().toString();
        Files.writeString(sandbox.dir().state(LaunchSpecFactory.TOKEN_FILE), token + ",admin,admin,system:masters\n");
        writeKubeconfig(sandbox.dir().kubeconfig(), token);
        ShellEnvFile.write(sandbox.dir(), sandbox.settings());
        sandbox.launcher().startTogether(progress, ETCD, APISERVER);
    }

    private void writeKubeconfig(Path file, String token) throws IOException {
        KubeconfigFile.write(file, sandbox.ports().url(APISERVER), new Pki(sandbox.dir()).caCertificateBase64(), token);
    }
}
