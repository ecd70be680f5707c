package io.merapi.admission.core.tls;

import java.security.PrivateKey;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** A serving certificate, its private key, and the CA that signed it. That CA has signed no other certificate. */
public record ServingCertificate(X509Certificate ca, X509Certificate certificate, PrivateKey key) {
    /** Empty unless the key belongs to the certificate and one of the CAs signed the certificate. */
    static Optional<ServingCertificate> read(String certificateText, String keyText, List<X509Certificate> trustedCas) {
        return Pem.certificates(certificateText).stream()
                .findFirst()
                .flatMap(certificate -> Pem.key(keyText)
                        .filter(key -> CertificateVerifier.isKeyOf(key, certificate))
                        .flatMap(key -> trustedCas.stream()
                                .filter(ca -> CertificateVerifier.isIssuerOf(ca, certificate))
                                .findFirst()
                                .map(ca -> new ServingCertificate(ca, certificate, key))));
    }

    /** Whether the certificate names all these hosts, and has not expired at that time. */
    boolean isValidFor(Collection<WebhookHost> hosts, Instant time) {
        return time.isBefore(certificate.getNotAfter().toInstant())
                && subjectAlternativeNames()
                        .containsAll(hosts.stream().map(WebhookHost::name).toList());
    }

    private List<String> subjectAlternativeNames() {
        try {
            Collection<List<?>> names = certificate.getSubjectAlternativeNames();
            return names == null
                    ? List.of()
                    : names.stream().map(name -> name.get(1).toString()).toList();
        } catch (CertificateParsingException e) {
            return List.of();
        }
    }

    @Override
    public String toString() {
        return certificate.getSubjectX500Principal().getName();
    }
}
