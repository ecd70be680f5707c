package io.merapi.sandbox.config;

import io.merapi.sandbox.host.SandboxException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * The sandbox's throwaway keys: a CA, one certificate that every TLS server on loopback shares, and the key that signs
 * service account tokens.
 */
public final class Pki {
    public static final Duration LIFETIME = Duration.ofDays(3650);

    private static final X500Name CA_NAME = new X500Name("CN=merapi-sandbox");

    private final SandboxDir dir;

    public Pki(SandboxDir dir) {
        this.dir = dir;
    }

    public Path caCertificate() {
        return dir.state("ca.crt");
    }

    public Path certificate() {
        return dir.state("loopback.crt");
    }

    public Path key() {
        return dir.state("loopback.key");
    }

    public Path tokenKey() {
        return dir.state("tokens.key");
    }

    public String caCertificateBase64() throws IOException {
        return Base64.getEncoder().encodeToString(Files.readAllBytes(caCertificate()));
    }

    public void generate() throws IOException {
        try {
            var generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            KeyPair authority = generator.generateKeyPair();
            KeyPair loopback = generator.generateKeyPair();
            var signer = new JcaContentSignerBuilder("SHA256withECDSA");
            write(
                    caCertificate(),
                    certificateBuilder(CA_NAME, authority)
                            .addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
                            .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign))
                            .build(signer.build(authority.getPrivate())));
            write(
                    certificate(),
                    certificateBuilder(new X500Name("CN=localhost"), loopback)
                            .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(new GeneralName[] {
                                new GeneralName(GeneralName.iPAddress, Ports.HOST),
                                new GeneralName(GeneralName.dNSName, "localhost")
                            }))
                            .build(signer.build(authority.getPrivate())));
            writeKey(key(), loopback.getPrivate());
            // The API server can derive the public key from a PKCS #8 private key only if it is an RSA key.
            var rsa = KeyPairGenerator.getInstance("RSA");
            rsa.initialize(2048);
            writeKey(tokenKey(), rsa.generateKeyPair().getPrivate());
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new SandboxException("cannot make certificates: " + e.getMessage(), e);
        }
    }

    /** Returns a context that trusts only this sandbox's CA. */
    public SSLContext sslContext() {
        try {
            return sslContext(Files.readAllBytes(caCertificate()));
        } catch (GeneralSecurityException | IOException e) {
            throw new SandboxException("cannot read " + caCertificate() + ": " + e.getMessage(), e);
        }
    }

    /** Returns a context that trusts only the CAs in this PEM bundle. */
    public static SSLContext sslContext(byte[] bundle) throws GeneralSecurityException, IOException {
        var store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        for (var authority :
                CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(bundle))) {
            store.setCertificateEntry("authority-" + store.size(), authority);
        }
        var managers = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        managers.init(store);
        var context = SSLContext.getInstance("TLS");
        context.init(null, managers.getTrustManagers(), null);
        return context;
    }

    private static X509v3CertificateBuilder certificateBuilder(X500Name subject, KeyPair keys) {
        Instant now = Instant.now();
        return new JcaX509v3CertificateBuilder(
                CA_NAME,
                new BigInteger(64, new SecureRandom()),
                Date.from(now.minus(Duration.ofDays(1))),
                Date.from(now.plus(LIFETIME)),
                subject,
                keys.getPublic());
    }

    private static void writeKey(Path file, PrivateKey key) throws IOException {
        write(file, new JcaPKCS8Generator(key, null));
    }

    private static void write(Path file, Object content) throws IOException {
        var text = new StringWriter();
        try (var pem = new JcaPEMWriter(text)) {
            pem.writeObject(content);
        }
        Files.writeString(file, text.toString());
    }
}
