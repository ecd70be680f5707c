package io.merapi.admission.service.certificates;

/** Keeps the {@link ReloadableKeyStore} supplied with a certificate until it is closed. */
public interface CertificateSource extends AutoCloseable {
    /**
     * Whether this replica can serve requests. Once true it stays true: a later certificate problem affects all
     * replicas, so becoming unready would not help.
     */
    boolean ready();

    @Override
    void close();
}
