package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.merapi.fuzz.contract.HangTimeout;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs every fuzz target on 500 reproducible random mutations of its seeds, without coverage guidance. {@code
 * -Dmutations=N} runs more.
 */
@HangTimeout
class MutationTest {
    private static final int MUTATIONS = Integer.getInteger("mutations", 500);

    @ParameterizedTest
    @EnumSource
    void theContractHoldsForTheSeedsAndTheirMutations(FuzzTarget target) {
        List<byte[]> seeds = target.seeds();
        assertThat(seeds).isNotEmpty();
        var random = new Random(target.targetName().hashCode());
        for (int round = 0; round < seeds.size() + MUTATIONS; round++) {
            byte[] seed = seeds.get(round % seeds.size());
            byte[] input = round < seeds.size() ? seed : mutated(seed, seeds.get(random.nextInt(seeds.size())), random);
            assertThatCode(() -> target.check(input))
                    .as(() -> "the input, in base64: " + Base64.getEncoder().encodeToString(input))
                    .doesNotThrowAnyException();
        }
    }

    private static byte[] mutated(byte[] seed, byte[] other, Random random) {
        var bytes = new StringBuilder(new String(seed, ISO_8859_1));
        String donor = new String(other, ISO_8859_1);
        for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
            int at = random.nextInt(bytes.length() + 1);
            int from = random.nextInt(donor.length());
            String piece = donor.substring(from, Math.min(donor.length(), from + 1 + random.nextInt(12)));
            switch (random.nextInt(5)) {
                case 0 -> bytes.replace(at, at + 1, Character.toString(random.nextInt(256)));
                case 1 -> bytes.delete(at, at + piece.length());
                case 2 -> bytes.replace(at, at + piece.length(), piece);
                case 3 -> bytes.insert(at, piece);
                default -> bytes.insert(at, piece.repeat(random.nextInt(50)));
            }
        }
        return bytes.toString().getBytes(ISO_8859_1);
    }
}
