package io.merapi.admission.core.tls;

import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;

/** Checks that a private key or a CA belongs to a certificate, by verifying a signature. */
public final class CertificateVerifier {
    private CertificateVerifier() {}

    public static boolean isKeyOf(PrivateKey key, X509Certificate certificate) {
        try {
            var signature =
                    Signature.getInstance(key.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA");
            signature.initSign(key);
            byte[] proof = signature.sign();
            signature.initVerify(certificate.getPublicKey());
            return signature.verify(proof);
        } catch (GeneralSecurityException e) {
            return false;
        }
    }

    static boolean isIssuerOf(X509Certificate ca, X509Certificate certificate) {
        if (!ca.getSubjectX500Principal().equals(certificate.getIssuerX500Principal())) {
            return false;
        }
        try {
            certificate.verify(ca.getPublicKey());
            return true;
        } catch (GeneralSecurityException e) {
            return false;
        }
    }
}
