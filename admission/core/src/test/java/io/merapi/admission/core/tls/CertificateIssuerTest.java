package io.merapi.admission.core.tls;

import static org.assertj.core.api.Assertions.assertThat;

import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Security;
import java.security.cert.CertPathValidator;
import java.security.cert.CertificateFactory;
import java.security.cert.PKIXParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CertificateIssuerTest {
    static final CertificateIssuer ISSUER = new CertificateIssuer(CertificateIssuerTest::keys);
    static final WebhookHost SERVICE = new WebhookHost("merapi-admission.merapi-system.svc", false);
    static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

    private static KeyPair keys() {
        try {
            var generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"2030-01-01T00:00:00Z", "2049-06-01T12:34:56Z"})
    @SuppressWarnings("JavaUtilDate")
    void theJdkAcceptsTheCertificate(Instant now) throws Exception {
        ServingCertificate made = ISSUER.issue(List.of(SERVICE), now);
        X509Certificate certificate = made.certificate();
        var rules = new PKIXParameters(Set.of(new TrustAnchor(made.ca(), null)));
        rules.setRevocationEnabled(false);
        rules.setDate(Date.from(now.minusSeconds(3600)));

        CertPathValidator.getInstance("PKIX")
                .validate(CertificateFactory.getInstance("X.509").generateCertPath(List.of(certificate)), rules);

        assertThat(certificate.getNotAfter().toInstant()).isEqualTo(now.plus(CertificateIssuer.LIFETIME));
        assertThat(certificate.getExtendedKeyUsage()).containsExactly("1.3.6.1.5.5.7.3.1");
        assertThat(certificate.getBasicConstraints()).as("no authority").isEqualTo(-1);
        assertThat(made.ca().getBasicConstraints()).as("authorities below it").isZero();
        assertThat(made.ca().getKeyUsage()[5]).as("keyCertSign").isTrue();
    }

    /** CA bundles are compared as text, also between replicas of different releases during an upgrade. */
    @Test
    void theSecretHoldsPemWithLinesOf64Characters() throws Exception {
        ServingCertificate issued = ISSUER.issue(List.of(SERVICE), NOW);
        Map<String, String> stored = Map.of(
                "ca.crt", pem("CERTIFICATE", issued.ca().getEncoded()),
                "tls.crt", pem("CERTIFICATE", issued.certificate().getEncoded()),
                "tls.key", pem("PRIVATE KEY", issued.key().getEncoded()));

        TlsSecretData read = TlsSecretData.read(stored).orElseThrow();

        assertThat(read.current()).isEqualTo(issued);
        assertThat(read.data()).isEqualTo(stored);
    }

    private static String pem(String type, byte[] content) {
        String lines = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content);
        return "-----BEGIN " + type + "-----\n" + lines + "\n-----END " + type + "-----\n";
    }

    @Test
    void issuingRegistersNoSecurityProvider() {
        ISSUER.issue(List.of(SERVICE), NOW);

        assertThat(Security.getProvider("BC")).isNull();
    }

    @Test
    void itServesItsHostsAndNoOthers() {
        List<WebhookHost> hosts = List.of(
                SERVICE,
                new WebhookHost("127.0.0.200", true),
                new WebhookHost("fd00:0:0:0:0:0:0:ffff", true),
                new WebhookHost("long".repeat(15) + "." + "x".repeat(63) + ".svc", false));
        ServingCertificate made = ISSUER.issue(hosts, NOW);

        assertThat(made.isValidFor(hosts, NOW)).isTrue();
        assertThat(made.isValidFor(List.of(new WebhookHost("127.0.0.1", true)), NOW))
                .isFalse();
        assertThat(made.isValidFor(hosts, NOW.plus(CertificateIssuer.LIFETIME))).isFalse();
    }

    @Test
    void theSecretIsReadBackOnlyIfItsPartsBelongTogether() {
        TlsSecretData secretData =
                TlsSecretData.of(ISSUER.issue(List.of(SERVICE), NOW), ISSUER.issue(List.of(SERVICE), NOW), List.of());
        Map<String, String> other = TlsSecretData.of(ISSUER.issue(List.of(SERVICE), NOW), null, List.of())
                .data();

        assertThat(TlsSecretData.read(secretData.data())).contains(secretData);
        for (String key : other.keySet()) {
            for (String damage :
                    List.of("", "junk", other.get(key), other.get(key).substring(0, 100))) {
                var data = new HashMap<>(secretData.data());
                data.put(key, damage);
                assertThat(TlsSecretData.read(data)).as("%s as %s", damage, key).isEmpty();
            }
        }
    }
}
