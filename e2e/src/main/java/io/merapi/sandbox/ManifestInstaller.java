package io.merapi.sandbox;

import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.WebhookClientConfig;
import io.fabric8.kubernetes.api.model.authentication.TokenRequestBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.merapi.api.crd.Crds;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.Pki;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.Await;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;

/** Installs what the Helm chart would: the CRDs, service accounts with their RBAC, admission policies and webhooks. */
record ManifestInstaller(KubernetesClient client, ProjectPaths project) {
    private static final String NAMESPACE = "merapi-system";

    void installCrds() {
        Crds.KINDS.forEach(kind -> client.resource(Crds.yaml(kind)).create());
        for (Class<? extends HasMetadata> kind : Crds.KINDS) {
            Await.until("the API server to serve " + HasMetadata.getFullResourceName(kind), () -> {
                var served = client.getApiResources(HasMetadata.getApiVersion(kind));
                return served != null
                        && served.getResources().stream()
                                .anyMatch(resource -> resource.getName().equals(HasMetadata.getPlural(kind)));
            });
        }
    }

    void installPolicies() throws IOException {
        readChartFile("policies.yaml").forEach(object -> client.resource(object).create());
    }

    /** Installs the service's account and RBAC, and returns a token for the account. */
    String installAccount(Component service) throws IOException {
        client.resource(new NamespaceBuilder()
                        .withNewMetadata()
                        .withName(NAMESPACE)
                        .endMetadata()
                        .build())
                .serverSideApply();
        readChartFile("rbac/" + service + ".yaml")
                .forEach(object -> client.resource(object).serverSideApply());
        return createToken(service);
    }

    String createToken(Component service) {
        var request = new TokenRequestBuilder()
                .withNewSpec()
                .withExpirationSeconds(Pki.LIFETIME.toSeconds())
                .endSpec()
                .build();
        return client.serviceAccounts()
                .inNamespace(NAMESPACE)
                .withName("merapi-" + service)
                .tokenRequest(request)
                .getStatus()
                .getToken();
    }

    void installSchedulerConf(String text) {
        client.resource(new ConfigMapBuilder()
                        .withNewMetadata()
                        .withNamespace(NAMESPACE)
                        .withName("merapi-scheduler-configmap")
                        .endMetadata()
                        .addToData("volcano-scheduler.conf", text)
                        .build())
                .forceConflicts()
                .serverSideApply();
    }

    /**
     * Creates the webhook configurations and an empty TLS Secret. The admission service fills in the Secret and the
     * caBundles.
     */
    void installWebhooks(String url) throws IOException {
        client.resource(new SecretBuilder()
                        .withNewMetadata()
                        .withNamespace(NAMESPACE)
                        .withName("merapi-admission-tls")
                        .endMetadata()
                        .build())
                .create();
        for (HasMetadata object : readChartFile("webhooks.yaml")) {
            client.resource(withUrl(object, url)).create();
        }
    }

    /** Points the webhook configurations that Helm has installed at this URL. */
    void redirectWebhooks(String url) throws IOException {
        for (HasMetadata object : readChartFile("webhooks.yaml")) {
            client.resource(withUrl(client.resource(object).require(), url)).update();
        }
    }

    /** Replaces each webhook's Service reference with a URL, because the sandbox has no cluster network. */
    private static HasMetadata withUrl(HasMetadata object, String url) {
        Stream<WebhookClientConfig> targets = switch (object) {
            case MutatingWebhookConfiguration hooks ->
                hooks.getWebhooks().stream().map(hook -> hook.getClientConfig());
            case ValidatingWebhookConfiguration hooks ->
                hooks.getWebhooks().stream().map(hook -> hook.getClientConfig());
            default -> Stream.empty();
        };
        targets.forEach(target -> {
            target.setUrl(url + target.getService().getPath());
            target.setService(null);
        });
        return object;
    }

    private List<HasMetadata> readChartFile(String name) throws IOException {
        try (InputStream yaml = Files.newInputStream(project.chartFile(name))) {
            return client.load(yaml).items();
        }
    }
}
