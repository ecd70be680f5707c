package io.merapi.cli.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.CertUtils;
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
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.jspecify.annotations.Nullable;

/**
 * Loads a kubeconfig user's client certificate and its RSA or EC key. For an EC key fabric8's own loader registers a
 * security provider at run time, which a native executable cannot do.
 */
final class ClientCertificates {
    private ClientCertificates() {}

    /** Null if the user has no client certificate. */
    static KeyManager @Nullable [] keyManagers(Config config) throws GeneralSecurityException, IOException {
        if (config.getClientCertData() == null && config.getClientCertFile() == null) {
            return null;
        }
        if (config.getClientKeyData() == null && config.getClientKeyFile() == null) {
            throw new IOException("the client certificate has no key");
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

    /** Skips other PEM blocks, such as the EC PARAMETERS that openssl writes before a key. */
    private static PrivateKeyInfo privateKey(PEMParser pem) throws IOException {
        for (Object block = pem.readObject(); block != null; block = pem.readObject()) {
            if (block instanceof PEMKeyPair pair) {
                return pair.getPrivateKeyInfo();
            } else if (block instanceof PrivateKeyInfo key) {
                return key;
            }
        }
        throw new IOException("the client key is not a private key in PEM");
    }
}
