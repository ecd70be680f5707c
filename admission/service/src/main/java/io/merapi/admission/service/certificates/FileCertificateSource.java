package io.merapi.admission.service.certificates;

import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.tls.CertificateVerifier;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.X509KeyManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves a certificate from files, such as those that cert-manager issues. The files are polled, because the kubelet
 * updates them by swapping symbolic links.
 */
public final class FileCertificateSource implements CertificateSource {
    private static final Logger LOG = LoggerFactory.getLogger(FileCertificateSource.class);
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    private record PemFiles(Buffer certificate, Buffer key) {}

    private final Vertx vertx;
    private final ReloadableKeyStore keyStore;
    private final Path certificateFile;
    private final Path keyFile;
    private final Thread thread;
    private @Nullable PemFiles loaded;

    /** Throws unless the files hold a certificate and its key. */
    public FileCertificateSource(Vertx vertx, ReloadableKeyStore keyStore, Path certificateFile, Path keyFile) {
        this.vertx = vertx;
        this.keyStore = keyStore;
        this.certificateFile = certificateFile;
        this.keyFile = keyFile;
        load();
        this.thread = Thread.ofPlatform().daemon().name("certificate-files").start(this::poll);
    }

    private void poll() {
        String lastLogged = "";
        try {
            while (true) {
                Thread.sleep(POLL_INTERVAL);
                try {
                    load();
                    lastLogged = "";
                } catch (IllegalArgumentException e) {
                    if (!lastLogged.equals(MessageText.reason(e))) {
                        lastLogged = MessageText.reason(e);
                        LOG.warn("The last good certificate stays: {}", lastLogged);
                    }
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("The certificate's files are no longer followed");
        }
    }

    private void load() {
        var pemFiles = new PemFiles(read(certificateFile), read(keyFile));
        if (pemFiles.equals(loaded)) {
            return;
        }
        X509KeyManager keys = parse(pemFiles);
        String alias = Stream.of("EC", "RSA")
                .flatMap(type -> Stream.ofNullable(keys.chooseServerAlias(type, null, null)))
                .findFirst()
                .orElse("");
        PrivateKey key = keys.getPrivateKey(alias);
        X509Certificate[] chain = keys.getCertificateChain(alias);
        if (key == null || chain == null || !CertificateVerifier.isKeyOf(key, chain[0])) {
            throw new IllegalArgumentException(
                    keyFile + " is not the key of the first certificate in " + certificateFile);
        }
        keyStore.serve(key, List.of(chain));
        loaded = pemFiles;
    }

    private static Buffer read(Path file) {
        try {
            return Buffer.buffer(Files.readAllBytes(file));
        } catch (IOException e) {
            throw new IllegalArgumentException("cannot read " + file + ": " + e, e);
        }
    }

    private X509KeyManager parse(PemFiles pemFiles) {
        var pem = new PemKeyCertOptions().addCertValue(pemFiles.certificate()).addKeyValue(pemFiles.key());
        try {
            return (X509KeyManager) pem.getKeyManagerFactory(vertx).getKeyManagers()[0];
        } catch (Exception e) {
            throw new IllegalArgumentException(
                    certificateFile + " and " + keyFile + " are not a certificate and its RSA or EC key, in PEM: "
                            + MessageText.reason(e),
                    e);
        }
    }

    @Override
    public boolean ready() {
        return true;
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}
