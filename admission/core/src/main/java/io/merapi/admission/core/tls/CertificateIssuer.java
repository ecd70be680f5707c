package io.merapi.admission.core.tls;

import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.MessageDigest;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.HexFormat;
import java.util.function.Supplier;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.AuthorityKeyIdentifier;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.SubjectKeyIdentifier;
import org.bouncycastle.cert.CertIOException;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.ContentSigner;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * Issues a serving certificate under a new CA. The CA's private key is discarded after that one signature, so nobody
 * who reads the Secret can issue another certificate that the API server would trust.
 *
 * <p>Bouncy Castle only encodes the certificates. Keys and signatures are the JDK's, so no security provider is
 * registered.
 *
 * @param keys generates a new key pair on the curve P-256 for each call
 */
public record CertificateIssuer(Supplier<KeyPair> keys) {
    static final Duration LIFETIME = Duration.ofDays(365);

    /** A certificate is valid from this long before it is issued, in case an API server's clock is behind ours. */
    private static final Duration BACKDATING = Duration.ofDays(1);

    ServingCertificate issue(Collection<WebhookHost> hosts, Instant now) {
        KeyPair ca = keys.get();
        KeyPair server = keys.get();
        try {
            byte[] caKeyId = keyId(ca.getPublic());
            X509v3CertificateBuilder caCertificate = builder(ca.getPublic(), ca.getPublic(), now)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign))
                    .addExtension(Extension.subjectKeyIdentifier, false, new SubjectKeyIdentifier(caKeyId));
            X509v3CertificateBuilder serverCertificate = builder(server.getPublic(), ca.getPublic(), now)
                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                    .addExtension(
                            Extension.extendedKeyUsage, false, new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                    .addExtension(Extension.authorityKeyIdentifier, false, new AuthorityKeyIdentifier(caKeyId))
                    .addExtension(Extension.subjectAlternativeName, false, alternativeNames(hosts));
            return new ServingCertificate(sign(caCertificate, ca), sign(serverCertificate, ca), server.getPrivate());
        } catch (GeneralSecurityException | CertIOException | OperatorCreationException e) {
            throw new IllegalStateException("cannot make a certificate: " + e.getMessage(), e);
        }
    }

    private static X509v3CertificateBuilder builder(PublicKey subject, PublicKey issuer, Instant now)
            throws GeneralSecurityException {
        BigInteger serialNumber = new BigInteger(1, keyId(subject));
        return new JcaX509v3CertificateBuilder(
                name(issuer),
                serialNumber,
                Date.from(now.minus(BACKDATING)),
                Date.from(now.plus(LIFETIME)),
                name(subject),
                subject);
    }

    private static X509Certificate sign(X509v3CertificateBuilder certificate, KeyPair ca)
            throws GeneralSecurityException, OperatorCreationException {
        ContentSigner signer = new JcaContentSignerBuilder("SHA256withECDSA").build(ca.getPrivate());
        return new JcaX509CertificateConverter().getCertificate(certificate.build(signer));
    }

    /**
     * The name is derived from the key, so that a client cannot confuse two CAs that are in one bundle during a
     * rotation.
     */
    private static X500Name name(PublicKey key) throws GeneralSecurityException {
        return new X500Name("CN=merapi-admission-" + HexFormat.of().formatHex(keyId(key), 0, 8));
    }

    private static byte[] keyId(PublicKey key) throws GeneralSecurityException {
        return Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(key.getEncoded()), 16);
    }

    private static GeneralNames alternativeNames(Collection<WebhookHost> hosts) {
        return new GeneralNames(hosts.stream()
                .map(host ->
                        new GeneralName(host.isAddress() ? GeneralName.iPAddress : GeneralName.dNSName, host.name()))
                .toArray(GeneralName[]::new));
    }
}
