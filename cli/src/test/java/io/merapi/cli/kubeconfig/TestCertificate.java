package io.merapi.cli.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemWriter;

/** A self-signed certificate with its key. */
record TestCertificate(KeyPair keys, X509Certificate certificate) {

    /** {@code algorithm} is RSA or EC. {@code hosts} are the DNS names and IP addresses that it is valid for. */
    static TestCertificate generate(String algorithm, String commonName, String... hosts) {
        try {
            var generator = KeyPairGenerator.getInstance(algorithm);
            generator.initialize(algorithm.equals("EC") ? 256 : 2048);
            KeyPair keys = generator.generateKeyPair();
            var name = new X500Name("CN=" + commonName);
            Instant now = Instant.now();
            var builder = new JcaX509v3CertificateBuilder(
                    name,
                    BigInteger.ONE,
                    Date.from(now.minusSeconds(60)),
                    Date.from(now.plus(Duration.ofDays(1))),
                    name,
                    keys.getPublic());
            if (hosts.length > 0) {
                builder.addExtension(
                        Extension.subjectAlternativeName,
                        false,
                        new GeneralNames(Stream.of(hosts)
                                .map(host -> new GeneralName(
                                        host.startsWith("127.") ? GeneralName.iPAddress : GeneralName.dNSName, host))
                                .toArray(GeneralName[]::new)));
            }
            var signer = new JcaContentSignerBuilder(algorithm.equals("EC") ? "SHA256withECDSA" : "SHA256withRSA")
                    .build(keys.getPrivate());
            return new TestCertificate(keys, new JcaX509CertificateConverter().getCertificate(builder.build(signer)));
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    String certificatePem() throws Exception {
        return pem("CERTIFICATE", certificate.getEncoded());
    }

    /** In PKCS #8, or else in the algorithm's own form, PKCS #1 or SEC 1, as kubeadm and k3s write it. */
    String keyPem(boolean pkcs8) throws IOException {
        if (pkcs8) {
            return pem("PRIVATE KEY", keys.getPrivate().getEncoded());
        }
        var info = PrivateKeyInfo.getInstance(keys.getPrivate().getEncoded());
        ASN1Encodable key = info.parsePrivateKey();
        if (keys.getPrivate().getAlgorithm().equals("EC")) {
            key = new ECPrivateKey(
                    256,
                    ECPrivateKey.getInstance(key).getKey(),
                    info.getPrivateKeyAlgorithm().getParameters());
        }
        return pem(
                keys.getPrivate().getAlgorithm() + " PRIVATE KEY",
                key.toASN1Primitive().getEncoded());
    }

    static String base64(String pem) {
        return Base64.getEncoder().encodeToString(pem.getBytes(UTF_8));
    }

    /** For a server that presents this certificate, and accepts those of the {@code clients}. */
    SSLContext serverContext(TestCertificate... clients) throws Exception {
        var store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setKeyEntry("server", keys.getPrivate(), new char[0], new X509Certificate[] {certificate});
        for (TestCertificate client : clients) {
            store.setCertificateEntry(
                    client.certificate.getSubjectX500Principal().getName(), client.certificate);
        }
        var keyManagers = KeyManagerFactory.getInstance("SunX509");
        keyManagers.init(store, new char[0]);
        var trustManagers = TrustManagerFactory.getInstance("PKIX");
        trustManagers.init(store);
        var context = SSLContext.getInstance("TLS");
        context.init(keyManagers.getKeyManagers(), trustManagers.getTrustManagers(), null);
        return context;
    }

    private static String pem(String type, byte[] der) throws IOException {
        var text = new StringWriter();
        try (var writer = new PemWriter(text)) {
            writer.writeObject(new PemObject(type, der));
        }
        return text.toString();
    }
}
