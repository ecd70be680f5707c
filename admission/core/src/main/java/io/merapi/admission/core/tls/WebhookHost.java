package io.merapi.admission.core.tls;

/**
 * What the API server expects a certificate to name.
 *
 * @param name an address is written in full, as Java writes it
 */
public record WebhookHost(String name, boolean isAddress) {}
