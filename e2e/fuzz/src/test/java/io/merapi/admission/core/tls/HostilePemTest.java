package io.merapi.admission.core.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.fuzz.contract.HangTimeout;
import org.junit.jupiter.api.Test;

/** Malformed DER inside a PEM block must not exhaust the stack or the heap. */
@HangTimeout
class HostilePemTest {
    @Test
    void nestedValuesAreNoCertificateAndNoKey() {
        String nested = PemTarget.block("0\u0080".repeat(300_000).getBytes(ISO_8859_1));
        assertThat(Pem.certificates(nested)).isEmpty();
        assertThat(Pem.key(nested)).isEmpty();
    }

    @Test
    void aClaimedLengthIsNotAllocated() {
        String claim = PemTarget.block(new byte[] {0x30, (byte) 0x84, 0x7f, -1, -1, -16, 0});
        assertThat(Pem.certificates(claim)).isEmpty();
        assertThat(Pem.key(claim)).isEmpty();
    }
}
