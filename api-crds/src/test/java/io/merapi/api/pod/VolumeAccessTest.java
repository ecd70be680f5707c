package io.merapi.api.pod;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VolumeAccessTest {
    private static final String MOUNTED = "'containers': [{'volumeMounts': [{'name': 'v'}]}]";

    private static boolean isWritable(String source, String containers) throws JsonProcessingException {
        String spec = "{'volumes': [{'name': 'v', %s}], %s}".formatted(source, containers);
        return PodVolumeWrites.of(Json.MAPPER.readValue(spec.replace('\'', '"'), PodSpec.class))
                .firstWritableVolume()
                .isPresent();
    }

    @ParameterizedTest
    @ValueSource(strings = {"emptyDir", "configMap", "secret", "projected", "downwardAPI", "image", "gitRepo"})
    void dataThatEndsWithThePodDoesNotCount(String kind) throws JsonProcessingException {
        assertThat(isWritable("'" + kind + "': {}", MOUNTED)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"persistentVolumeClaim", "nfs", "csi", "cephfs", "iscsi", "fc", "rbd", "azureFile"})
    void otherKindsCountUnlessTheirSourceIsReadOnly(String kind) throws JsonProcessingException {
        assertThat(isWritable("'" + kind + "': {}", MOUNTED)).isTrue();
        assertThat(isWritable("'" + kind + "': {'readOnly': true}", MOUNTED)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'hostPath': {'path': '/mnt/lustre'}",
                "'ephemeral': {}",
                "'csi': {'volumeAttributes': {'readOnly': 'true'}}",
                "'kindOfTheFuture': {'readOnly': true}"
            })
    void inDoubtAVolumeCounts(String source) throws JsonProcessingException {
        assertThat(isWritable(source, MOUNTED)).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            false | 'initContainers': []
            false | 'initContainers': [{'volumeMounts': [{'name': 'v', 'readOnly': true}, {'name': 'other'}]}]
            true  | 'initContainers': [{'volumeMounts': [{'name': 'v'}]}]
            true  | 'initContainers': [{'volumeDevices': [{'name': 'v'}]}]
            true  | 'ephemeralContainers': [{'volumeMounts': [{'name': 'v'}]}]""")
    void readOnlyMountsHelpOnlyIfThereIsNoOtherUse(boolean writable, String others) throws JsonProcessingException {
        String containers = "'containers': [{'volumeMounts': [{'name': 'v', 'readOnly': true}]}], " + others;

        assertThat(isWritable("'persistentVolumeClaim': {}", containers)).isEqualTo(writable);
    }
}
