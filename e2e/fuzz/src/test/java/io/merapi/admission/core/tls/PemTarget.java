package io.merapi.admission.core.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Base64;
import java.util.List;

/**
 * The fuzz target for the PEM parser, which reads the webhook's Secret. Each input is tried as it is, and as the
 * content of a PEM block.
 */
public final class PemTarget {
    private PemTarget() {}

    public static void check(byte[] input) {
        checkText(new String(input, ISO_8859_1));
        checkText(block(input));
    }

    private static void checkText(String text) {
        List<X509Certificate> certificates = Pem.certificates(text);
        assertThat(Pem.certificates(Pem.of(certificates))).isEqualTo(certificates);
        Pem.key(text).ifPresent(key -> assertThat(Pem.key(Pem.of(key))).contains(key));
    }

    static String block(byte[] content) {
        return "-----BEGIN CERTIFICATE-----\n" + Base64.getMimeEncoder().encodeToString(content)
                + "\n-----END CERTIFICATE-----\n";
    }

    /** Generates the seeds on each run, so that no private key is stored in the repository. */
    public static List<byte[]> seeds() {
        ServingCertificate made =
                new CertificateIssuer(PemTarget::keys).issue(List.of(new WebhookHost("a.svc", false)), Instant.EPOCH);
        try {
            return List.of(
                    Pem.of(List.of(made.ca(), made.certificate())).getBytes(ISO_8859_1),
                    Pem.of(made.key()).getBytes(ISO_8859_1),
                    made.certificate().getEncoded(),
                    made.key().getEncoded());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static KeyPair keys() {
        try {
            var generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
