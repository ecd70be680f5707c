package io.merapi.admission.core.tls;

/**
 * A DNS name or IP address by which the API server calls a webhook, and which the certificate must therefore name.
 *
 * @param name an IPv6 address is written in full, as Java writes it
 */
public record WebhookHost(String name, boolean isAddress) {}
