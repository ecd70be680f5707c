package io.merapi.admission.core.pod;

import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.patched;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchedulerNameDefaultsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            spec: {}                                                                              | volcano
            spec: {schedulerName: default-scheduler}                                              | volcano
            spec: {}, metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job}]}            | volcano
            spec: {schedulerName: second}                                                         | second
            spec: {schedulerName: mine}                                                           | mine
            spec: {nodeName: pinned}                                                              | ''
            spec: {}, metadata: {ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet}]}       | ''
            spec: {}, metadata: {ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job}]} | ''
            """)
    void onlyAPodThatNamesNoSchedulerIsDefaulted(String fields, String scheduler) {
        ObjectNode pod = yaml(fields);
        assertThat(patched(pod, SchedulerNameDefaults.apply(creating(pod), SETTINGS))
                        .at("/spec/schedulerName")
                        .asText())
                .isEqualTo(scheduler);
    }

    @Test
    void aPodThatExistsIsLeftAlone() {
        ObjectNode pod = yaml("spec: {}");
        assertThat(SchedulerNameDefaults.apply(updating(pod, pod), SETTINGS).patch())
                .isEmpty();
    }
}
