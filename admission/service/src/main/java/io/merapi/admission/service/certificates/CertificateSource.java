package io.merapi.admission.service.certificates;

/** Keeps {@link ReloadableKeyStore} supplied until it is closed. */
public interface CertificateSource extends AutoCloseable {
    /** Whether this replica can take requests. It stays true: later trouble hits all replicas, and leaving cures none. */
    boolean ready();

    @Override
    void close();
}
