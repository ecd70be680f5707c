package io.merapi.admission.core.tls;

import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The objects as one replica has just read them. The Secret must have been read last: a write that is valid only for a
 * configuration's version then never puts an older bundle in the place of a newer one.
 *
 * @param configurations those that exist
 */
public record ObservedTlsObjects(
        List<WebhookConfigurationFacts> configurations,
        @Nullable SecretFacts secret) {
    /** Its data is decoded. */
    public record SecretFacts(String resourceVersion, Map<String, String> annotations, Map<String, String> data) {
        @Override
        public String toString() {
            return "the Secret at version " + resourceVersion;
        }
    }

    public record WebhookConfigurationFacts(String kind, String resourceVersion, List<WebhookFacts> webhooks) {
        boolean hasCaBundle(String bundle) {
            return webhooks.stream()
                    .allMatch(webhookFacts -> webhookFacts.caBundle().equals(bundle));
        }

        boolean trusts(ServingCertificate certificate) {
            String ca = Pem.of(List.of(certificate.ca()));
            return webhooks.stream()
                    .allMatch(webhookFacts -> webhookFacts.caBundle().contains(ca));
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
                .flatMap(webhookConfigurationFacts -> webhookConfigurationFacts.webhooks().stream())
                .toList();
    }

    boolean trusts(ServingCertificate certificate) {
        return configurations.stream()
                .allMatch(webhookConfigurationFacts -> webhookConfigurationFacts.trusts(certificate));
    }
}
