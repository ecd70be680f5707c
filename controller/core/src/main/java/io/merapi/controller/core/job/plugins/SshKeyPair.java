package io.merapi.controller.core.job.plugins;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.interfaces.RSAPrivateCrtKey;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** An SSH key pair, as the contents of id_rsa and id_rsa.pub. */
public record SshKeyPair(String privateKey, String publicKey) {
    public static final int BITS = 2048;

    static final String PRIVATE = "id_rsa";
    static final String PUBLIC = "id_rsa.pub";
    static final String AUTHORIZED = "authorized_keys";

    /**
     * Java encodes keys as PKCS#8. For a key of this size, that is a header of 26 bytes followed by the PKCS#1 form
     * that id_rsa needs.
     */
    private static final int PKCS8_HEADER = 26;

    public static SshKeyPair of(RSAPrivateCrtKey key) {
        byte[] wrapped = key.getEncoded();
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'})
                .encodeToString(Arrays.copyOfRange(wrapped, PKCS8_HEADER, wrapped.length));
        List<byte[]> fields = List.of(
                "ssh-rsa".getBytes(UTF_8),
                key.getPublicExponent().toByteArray(),
                key.getModulus().toByteArray());
        var line = ByteBuffer.allocate(
                fields.stream().mapToInt(field -> Integer.BYTES + field.length).sum());
        fields.forEach(field -> line.putInt(field.length).put(field));
        return new SshKeyPair(
                boundary("BEGIN") + body + "\n" + boundary("END"),
                "ssh-rsa " + Base64.getEncoder().encodeToString(line.array()) + "\n");
    }

    private static String boundary(String which) {
        return "-----" + which + " RSA PRIVATE KEY-----\n";
    }

    Map<String, String> files() {
        return Map.of(PRIVATE, privateKey, PUBLIC, publicKey, AUTHORIZED, publicKey);
    }

    @Override
    public String toString() {
        return publicKey;
    }
}
