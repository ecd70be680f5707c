package io.merapi.admission.core.gpupod;

import static io.merapi.admission.core.AdmissionFixtures.annotated;
import static io.merapi.admission.core.gpupod.GpuPodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.AdmissionFixtures;
import io.merapi.api.Keys;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Without NodeReservations, the pods of these tests get the kind rtx, which is the smallest. */
class ClosedNodesTest {
    private final GpuPodFixture cluster = new GpuPodFixture();

    @ParameterizedTest
    @CsvSource({
        "-2, '', rtx",
        "0, '', radeon",
        "10, '', radeon",
        "25, '', rtx",
        "0, 'queues: [team]', rtx",
        "0, 'queues: [other]', radeon"
    })
    void aPodAvoidsTheKindWhoseNodesAreClosedToIt(int inHours, String more, String kind) {
        cluster.queues.add(AdmissionFixtures.object("team", ""));
        cluster.reserve("rtx", inHours, more);

        assertThat(cluster.kindFor(pod("1Gi"))).isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource({
        Keys.RUNNING_ESTIMATE + ", 10h, rtx",
        Keys.RUNNING_ESTIMATE + ", 11h, radeon",
        Keys.ACTIVE_DEADLINE + ", 10h, rtx",
        Keys.ACTIVE_DEADLINE + ", soon, radeon"
    })
    void aShortPodFillsTheTimeBeforeAWindow(String annotation, String value, String kind) {
        cluster.reserve("rtx", 10, "");

        assertThat(cluster.kindFor(annotated(pod("1Gi"), annotation, value))).isEqualTo(kind);
    }

    @Test
    void theDeadlineOfABatchJobCounts() {
        cluster.reserve("rtx", 10, "");
        ObjectNode pod = cluster.podOfJob("short", 1, "1Gi");
        ((ObjectNode) cluster.objects.get("Job/short").get("spec")).put("activeDeadlineSeconds", 600);

        assertThat(cluster.kindFor(pod)).isEqualTo("rtx");
    }

    @Test
    void aPodThatCanUseOnlyReservedNodesIsStillAdmitted() {
        cluster.reserve("halo", 0, "");

        assertThat(cluster.kindFor(pod("20Gi"))).isEqualTo("halo");
    }
}
