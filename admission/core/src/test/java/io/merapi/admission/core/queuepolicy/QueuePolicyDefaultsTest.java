package io.merapi.admission.core.queuepolicy;

import static io.merapi.admission.core.AdmissionFixtures.annotated;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.patched;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Keys;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueuePolicyDefaultsTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            Always,      ,                     WithinShare, 2026-02-01T00:00:00Z
            Always,      2026-01-01T00:00:00Z, WithinShare, 2026-02-01T00:00:00Z
            WithinShare, 2026-01-01T00:00:00Z, WithinShare, 2026-01-01T00:00:00Z
            WithinShare, ,                     WithinShare, ''
            WithinShare, 2026-01-01T00:00:00Z, Always,      ''
            """)
    void anUpdateRecordsWhenWithinShareBegan(String before, String recorded, String after, String expected) {
        ObjectNode old = object("q", "nonPreemptable: " + before);
        ObjectNode policy = object("q", "nonPreemptable: " + after);
        var request = updating(recorded == null ? old : annotated(old, Keys.WITHIN_SHARE_SINCE, recorded), policy);

        ObjectNode stored = patched(policy, QueuePolicyDefaults.apply(request, Instant.parse("2026-02-01T00:00:00Z")));

        assertThat(stored.at("/metadata/annotations")
                        .path(Keys.WITHIN_SHARE_SINCE)
                        .asText())
                .isEqualTo(expected);
    }
}
