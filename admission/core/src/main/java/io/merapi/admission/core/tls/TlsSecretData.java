package io.merapi.admission.core.tls;

import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The parsed data of the Secret merapi-admission-tls.
 *
 * @param current the certificate that the replicas serve
 * @param next the certificate that they will serve once the API servers trust its CA
 * @param trustedCas the CAs that belong in each webhook's caBundle
 */
record TlsSecretData(ServingCertificate current, @Nullable ServingCertificate next, List<X509Certificate> trustedCas) {
    static final String CA_BUNDLE = "ca.crt";
    static final String CERTIFICATE = "tls.crt";
    static final String KEY = "tls.key";
    static final String NEXT_CERTIFICATE = "next.crt";
    static final String NEXT_KEY = "next.key";

    /** Trusts the CAs of {@code current} and {@code next}, and also {@code others}. */
    static TlsSecretData of(
            ServingCertificate current, @Nullable ServingCertificate next, List<X509Certificate> others) {
        Stream<X509Certificate> own =
                Stream.concat(Stream.of(current), Stream.ofNullable(next)).map(ServingCertificate::ca);
        return new TlsSecretData(
                current, next, Stream.concat(others.stream(), own).distinct().toList());
    }

    /** Empty if the current certificate is missing or damaged. A damaged next certificate is ignored. */
    static Optional<TlsSecretData> read(Map<String, String> data) {
        List<X509Certificate> trustedCas = Pem.certificates(data.getOrDefault(CA_BUNDLE, ""));
        return ServingCertificate.read(data.getOrDefault(CERTIFICATE, ""), data.getOrDefault(KEY, ""), trustedCas)
                .map(current -> new TlsSecretData(
                        current,
                        ServingCertificate.read(
                                        data.getOrDefault(NEXT_CERTIFICATE, ""),
                                        data.getOrDefault(NEXT_KEY, ""),
                                        trustedCas)
                                .orElse(null),
                        trustedCas));
    }

    Map<String, String> data() {
        var data = new TreeMap<String, String>();
        data.put(CA_BUNDLE, caBundle());
        data.put(CERTIFICATE, Pem.of(List.of(current.certificate())));
        data.put(KEY, Pem.of(current.key()));
        if (next != null) {
            data.put(NEXT_CERTIFICATE, Pem.of(List.of(next.certificate())));
            data.put(NEXT_KEY, Pem.of(next.key()));
        }
        return data;
    }

    String caBundle() {
        return Pem.of(trustedCas);
    }

    /** An earlier next certificate was never served, so its CA is dropped at once. */
    TlsSecretData withNext(ServingCertificate issued) {
        return of(
                current,
                issued,
                trustedCas.stream()
                        .filter(ca -> next == null || !ca.equals(next.ca()))
                        .toList());
    }
}
