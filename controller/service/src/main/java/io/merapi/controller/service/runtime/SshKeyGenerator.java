package io.merapi.controller.service.runtime;

import io.merapi.controller.core.job.plugins.SshKeyPair;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.interfaces.RSAPrivateCrtKey;

/** Generates the RSA key pair of a job that uses the ssh plugin. */
public final class SshKeyGenerator {
    private SshKeyGenerator() {}

    public static SshKeyPair generate() {
        try {
            var generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(SshKeyPair.BITS);
            return SshKeyPair.of((RSAPrivateCrtKey) generator.generateKeyPair().getPrivate());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("cannot make an RSA key", e);
        }
    }
}
