package io.merapi.admission.core.tls;

import java.util.Map;

/** A write that keeps the certificates in order. Each is valid only for the version that it was planned from. */
public sealed interface TlsWrite {
    /**
     * Replaces the Secret's content.
     *
     * @param data all that the Secret is to hold
     * @param annotations all that it is to have
     */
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

    /** Gives each of the configuration's webhooks this caBundle. */
    record UpdateCaBundle(ObservedTlsObjects.WebhookConfigurationFacts observed, String caBundle) implements TlsWrite {}
}
