package io.merapi.admission.core.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.CertificateEncodingException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.List;
import java.util.Optional;
import org.bouncycastle.util.encoders.DecoderException;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;
import org.bouncycastle.util.io.pem.PemWriter;

/**
 * Reads and writes certificates and private keys in PEM format.
 *
 * <p>The content of a PEM block is decoded by the JDK and not by Bouncy Castle's {@code PEMParser}, because it comes
 * from a Secret that may hold anything, and the JDK's decoders are what the hostile-input and fuzz tests cover.
 */
final class Pem {
    private Pem() {}

    static String of(List<X509Certificate> certificates) {
        var text = new StringBuilder();
        for (X509Certificate certificate : certificates) {
            try {
                text.append(block("CERTIFICATE", certificate.getEncoded()));
            } catch (CertificateEncodingException e) {
                throw new IllegalStateException(e);
            }
        }
        return text.toString();
    }

    static String of(PrivateKey key) {
        return block("PRIVATE KEY", key.getEncoded());
    }

    private static String block(String type, byte[] content) {
        var text = new StringWriter();
        try (var writer = new PemWriter(text)) {
            writer.writeObject(new PemObject(type, content));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    /** Returns an empty list if the text is malformed. */
    static List<X509Certificate> certificates(String text) {
        try {
            return CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(text.getBytes(US_ASCII)))
                    .stream()
                    .map(X509Certificate.class::cast)
                    .toList();
        } catch (CertificateException | IllegalArgumentException e) {
            return List.of();
        }
    }

    /** Returns nothing unless the first block of the text is an EC key in PKCS #8. */
    static Optional<PrivateKey> key(String text) {
        try (var reader = new PemReader(new StringReader(text))) {
            PemObject block = reader.readPemObject();
            return block == null
                    ? Optional.empty()
                    : Optional.of(
                            KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(block.getContent())));
        } catch (IOException | GeneralSecurityException | DecoderException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
