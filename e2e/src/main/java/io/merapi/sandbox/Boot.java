package io.merapi.sandbox;

import static io.merapi.sandbox.Component.ADMISSION;
import static io.merapi.sandbox.Component.APISERVER;
import static io.merapi.sandbox.Component.CONTROLLER;
import static io.merapi.sandbox.Component.CONTROLLER_MANAGER;
import static io.merapi.sandbox.Component.ETCD;
import static io.merapi.sandbox.Component.KUBELET;
import static io.merapi.sandbox.Component.SCHEDULER;

import io.merapi.api.Keys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;

/** The order in which a new sandbox is put together. */
record Boot(Sandbox sandbox, Consumer<String> progress) {
    /** Kubernetes, the CRDs, and whichever services the settings name. */
    void everything() throws IOException {
        Settings settings = sandbox.settings();
        apiServer();
        Manifests manifests = sandbox.manifests();
        // Before the controller manager starts: its garbage collector looks for new kinds only twice a minute.
        manifests.installCrds();
        manifests.installPolicies();
        for (Component service : Component.SERVICES) {
            if (settings.has(service)) {
                writeKubeconfig(sandbox.dir().kubeconfig(service), manifests.installAccount(service));
            }
        }
        if (settings.has(ADMISSION)) {
            manifests.installWebhooks(Ports.https(sandbox.ports().webhooks()));
        }
        sandbox.startTogether(progress, CONTROLLER_MANAGER, KUBELET, ADMISSION);
        sandbox.startTogether(progress, CONTROLLER, SCHEDULER);
        sandbox.publishSchedulerConf();
        if (settings.has(CONTROLLER_MANAGER)) {
            Patience.until(
                    "the default service account",
                    () -> sandbox.client().serviceAccounts().withName("default").get() != null);
        }
        if (settings.has(SCHEDULER)) {
            sandbox.awaitQueues(List.of(Keys.ROOT_QUEUE, Keys.DEFAULT_QUEUE));
        }
    }

    void kubernetesAlone() throws IOException {
        apiServer();
        sandbox.startTogether(progress, CONTROLLER_MANAGER, KUBELET);
    }

    void installedServices() throws IOException {
        Manifests manifests = sandbox.manifests();
        for (Component service : Component.SERVICES) {
            writeKubeconfig(sandbox.dir().kubeconfig(service), manifests.token(service));
        }
        manifests.redirectWebhooks(Ports.https(sandbox.ports().webhooks()));
        sandbox.startTogether(progress, ADMISSION, CONTROLLER, SCHEDULER);
    }

    private void apiServer() throws IOException {
        String token = UUID.randomUUID().toString();
        Files.writeString(sandbox.dir().state(Launches.TOKENS), token + ",admin,admin,system:masters\n");
        writeKubeconfig(sandbox.dir().kubeconfig(), token);
        ShellEnv.write(sandbox.dir(), sandbox.settings());
        sandbox.startTogether(progress, ETCD, APISERVER);
    }

    private void writeKubeconfig(Path file, String token) throws IOException {
        Kubeconfig.write(file, sandbox.ports().url(APISERVER), new Pki(sandbox.dir()).authorityInBase64(), token);
    }
}
