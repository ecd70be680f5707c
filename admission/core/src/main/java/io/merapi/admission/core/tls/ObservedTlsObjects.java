package io.merapi.admission.core.tls;

import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The TLS Secret and the webhook configurations, as one replica has just read them. The Secret must be read last. Then
 * a write that is conditional on a configuration's resourceVersion cannot replace a newer caBundle with an older one.
 *
 * @param configurations the webhook configurations that exist
 */
public record ObservedTlsObjects(
        List<WebhookConfigurationFacts> configurations,
        @Nullable SecretFacts secret) {
    /** The TLS Secret, with its data decoded from base64. */
    public record SecretFacts(String resourceVersion, Map<String, String> annotations, Map<String, String> data) {
        @Override
        public String toString() {
            return "the Secret at version " + resourceVersion;
        }
    }

    public record WebhookConfigurationFacts(
            String kind, String name, String resourceVersion, List<WebhookFacts> webhooks) {
        boolean hasCaBundle(String bundle) {
            return webhooks.stream().allMatch(webhook -> webhook.caBundle().equals(bundle));
        }

        boolean trusts(ServingCertificate certificate) {
            String ca = Pem.of(List.of(certificate.ca()));
            return webhooks.stream().allMatch(webhook -> webhook.caBundle().contains(ca));
        }

        Stream<X509Certificate> trustedCas() {
            return webhooks.stream()
                    .map(WebhookFacts::caBundle)
                    .distinct()
                    .flatMap(bundle -> Pem.certificates(bundle).stream());
        }
    }

    public record WebhookFacts(String name, WebhookHost host, String caBundle) {}

    List<WebhookHost> hosts() {
        return webhooks().stream().map(WebhookFacts::host).distinct().toList();
    }

    List<WebhookFacts> webhooks() {
        return configurations.stream()
                .flatMap(configuration -> configuration.webhooks().stream())
                .toList();
    }

    boolean trusts(ServingCertificate certificate) {
        return configurations.stream().allMatch(configuration -> configuration.trusts(certificate));
    }
}
