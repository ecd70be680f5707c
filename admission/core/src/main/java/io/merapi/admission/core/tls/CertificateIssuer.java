package io.merapi.admission.core.tls;

import static io.merapi.admission.core.tls.Der.bits;
import static io.merapi.admission.core.tls.Der.explicit;
import static io.merapi.admission.core.tls.Der.identifier;
import static io.merapi.admission.core.tls.Der.implicit;
import static io.merapi.admission.core.tls.Der.integer;
import static io.merapi.admission.core.tls.Der.octets;
import static io.merapi.admission.core.tls.Der.sequence;
import static io.merapi.admission.core.tls.Der.set;
import static io.merapi.admission.core.tls.Der.text;
import static io.merapi.admission.core.tls.Der.time;
import static io.merapi.admission.core.tls.Der.truth;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.MessageDigest;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.function.Supplier;

/**
 * Makes an authority, has it sign one certificate, and forgets its key, so that no stored key can sign another.
 *
 * @param keys gives a new pair on the curve P-256 each time
 */
public record CertificateIssuer(Supplier<KeyPair> keys) {
    static final Duration LIFETIME = Duration.ofDays(365);

    /** For API servers whose clocks are behind ours. */
    private static final Duration BACKDATING = Duration.ofDays(1);

    private static final int SUBJECT_KEY = 14;
    private static final int KEY_USAGE = 15;
    private static final int ALTERNATIVE_NAMES = 17;
    private static final int BASIC_CONSTRAINTS = 19;
    private static final int AUTHORITY_KEY = 35;
    private static final int EXTENDED_KEY_USAGE = 37;

    ServingCertificate issue(Collection<WebhookHost> hosts, Instant now) {
        KeyPair ca = keys.get();
        KeyPair server = keys.get();
        try {
            byte[] authorityId = digest(ca.getPublic());
            byte[] signsCertificates = bits(2, new byte[] {0x04});
            byte[] signsHandshakes = bits(7, new byte[] {(byte) 0x80});
            byte[] serverAuthentication = identifier(1, 3, 6, 1, 5, 5, 7, 3, 1);
            return new ServingCertificate(
                    certify(
                            ca.getPublic(),
                            ca,
                            now,
                            critical(BASIC_CONSTRAINTS, sequence(truth(), integer(BigInteger.ZERO))),
                            critical(KEY_USAGE, signsCertificates),
                            extension(SUBJECT_KEY, octets(authorityId))),
                    certify(
                            server.getPublic(),
                            ca,
                            now,
                            critical(KEY_USAGE, signsHandshakes),
                            extension(EXTENDED_KEY_USAGE, sequence(serverAuthentication)),
                            extension(AUTHORITY_KEY, sequence(implicit(0, authorityId))),
                            extension(
                                    ALTERNATIVE_NAMES,
                                    sequence(hosts.stream()
                                            .map(CertificateIssuer::alternativeName)
                                            .toArray(byte[][]::new)))),
                    server.getPrivate());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("cannot make a certificate: " + e.getMessage(), e);
        }
    }

    private static X509Certificate certify(PublicKey subject, KeyPair ca, Instant now, byte[]... extensions)
            throws GeneralSecurityException {
        byte[] ecdsaWithSha256 = sequence(identifier(1, 2, 840, 10045, 4, 3, 2));
        byte[] signed = sequence(
                explicit(0, integer(BigInteger.TWO)),
                integer(new BigInteger(1, digest(subject))),
                ecdsaWithSha256,
                name(ca.getPublic()),
                sequence(time(now.minus(BACKDATING)), time(now.plus(LIFETIME))),
                name(subject),
                subject.getEncoded(),
                explicit(3, sequence(extensions)));
        var signature = Signature.getInstance("SHA256withECDSA");
        signature.initSign(ca.getPrivate());
        signature.update(signed);
        return Pem.certificates(sequence(signed, ecdsaWithSha256, bits(0, signature.sign())))
                .getFirst();
    }

    /** No two are alike, so that the authorities of one bundle cannot be mistaken for each other. */
    private static byte[] name(PublicKey key) throws GeneralSecurityException {
        byte[] commonName = identifier(2, 5, 4, 3);
        return sequence(set(sequence(
                commonName, text("merapi-admission-" + HexFormat.of().formatHex(digest(key), 0, 8)))));
    }

    private static byte[] digest(PublicKey key) throws GeneralSecurityException {
        return Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(key.getEncoded()), 16);
    }

    private static byte[] alternativeName(WebhookHost webhookHost) {
        if (!webhookHost.isAddress()) {
            return implicit(2, webhookHost.name().getBytes(US_ASCII));
        }
        boolean v6 = webhookHost.name().contains(":");
        var address = ByteBuffer.allocate(v6 ? 16 : 4);
        for (String part : webhookHost.name().split("[.:]", -1)) {
            if (v6) {
                address.putShort((short) Integer.parseInt(part, 16));
            } else {
                address.put((byte) Integer.parseInt(part));
            }
        }
        return implicit(7, address.array());
    }

    private static byte[] extension(int number, byte[] content) {
        return sequence(identifier(2, 5, 29, number), octets(content));
    }

    private static byte[] critical(int number, byte[] content) {
        return sequence(identifier(2, 5, 29, number), truth(), octets(content));
    }
}
