package io.merapi.admission.core.tls;

import java.util.Map;

/**
 * A write to the TLS Secret or to a webhook configuration. It is conditional on the resourceVersion that was observed.
 */
public sealed interface TlsWrite {
    /** Replaces the Secret's data and annotations. Keys that are not listed are removed. */
    record UpdateSecret(
            ObservedTlsObjects.SecretFacts observed,
            Map<String, String> data,
            Map<String, String> annotations,
            String logMessage)
            implements TlsWrite {
        @Override
        public String toString() {
            return logMessage;
        }
    }

    /** Sets the caBundle of every webhook in the configuration. */
    record UpdateCaBundle(ObservedTlsObjects.WebhookConfigurationFacts observed, String caBundle) implements TlsWrite {}
}
