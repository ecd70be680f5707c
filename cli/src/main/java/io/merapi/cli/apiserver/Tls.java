package io.merapi.cli.apiserver;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.CertUtils;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.merapi.cli.error.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.jspecify.annotations.Nullable;

/** The trust and the client certificate of a kubeconfig. */
final class Tls {
    private Tls() {}

    static SSLContext of(Config config) {
        try {
            var context = SSLContext.getInstance("TLS");
            context.init(keys(config), SSLUtils.trustManagers(config), null);
            return context;
        } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
            throw new CommandException("cannot load the certificates of the kubeconfig: " + e.getMessage(), e);
        }
    }

    /** fabric8 would register a security provider for an EC key, which a native program cannot. */
    private static KeyManager @Nullable [] keys(Config config) throws GeneralSecurityException, IOException {
        if (config.getClientCertData() == null && config.getClientCertFile() == null) {
            return null;
        }
        try (InputStream chain =
                        CertUtils.getInputStreamFromDataOrFile(config.getClientCertData(), config.getClientCertFile());
                var pem = new PEMParser(new InputStreamReader(
                        CertUtils.getInputStreamFromDataOrFile(config.getClientKeyData(), config.getClientKeyFile()),
                        UTF_8))) {
            Certificate[] certificates = CertificateFactory.getInstance("X.509")
                    .generateCertificates(chain)
                    .toArray(Certificate[]::new);
            if (certificates.length == 0) {
                throw new IOException("the client certificate is empty");
            }
            PrivateKey key = KeyFactory.getInstance(
                            certificates[0].getPublicKey().getAlgorithm())
                    .generatePrivate(new PKCS8EncodedKeySpec(privateKey(pem).getEncoded()));
            char[] password = "unused".toCharArray();
            var store = KeyStore.getInstance("JKS");
            store.load(null, null);
            store.setKeyEntry("client", key, password, certificates);
            var managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            managers.init(store, password);
            return managers.getKeyManagers();
        }
    }

    private static PrivateKeyInfo privateKey(PEMParser pem) throws IOException {
        for (Object part = pem.readObject(); part != null; part = pem.readObject()) {
            if (part instanceof PEMKeyPair pair) {
                return pair.getPrivateKeyInfo();
            } else if (part instanceof PrivateKeyInfo key) {
                return key;
            }
        }
        throw new IOException("the client key is not a private key in PEM");
    }
}
