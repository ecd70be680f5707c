package io.merapi.cli.redaction;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.SchedulerConfig;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Redaction removes every value marked SECRET, and keeps every value marked kept. */
class ObjectRedactorTest {
    private static final String POD = """
            {metadata: {annotations: {note: SECRET, merapi.io/env.amd.KEY: SECRET, merapi.io/image.amd: kept}},
             spec: {nodeSelector: {data: kept}, initContainers: [{args: [SECRET]}], ephemeralContainers: [{env: [{value: SECRET}]}],
                    containers: [{image: kept, command: [SECRET], env: [{value: SECRET}], livenessProbe: {httpGet: {path: SECRET}}}],
                    volumes: [{secret: {secretName: SECRET}}, {csi: {volumeAttributes: {key: SECRET}}}]},
             status: {message: SECRET, containerStatuses: [{state: {terminated: {message: SECRET}}}]}}""";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "v1, kind: Pod, <<: POD",
                "batch.volcano.sh/v1alpha1, kind: Job, spec: {plugins: {ssh: [--ssh-private-key=SECRET]}, tasks: [{template: POD}]}",
                "storage.k8s.io/v1, kind: StorageClass, parameters: {key: SECRET}, provisioner: kept",
                "v1, kind: PersistentVolume, metadata: {labels: {config: kept}}, spec: {mountOptions: [SECRET], csi: {volumeAttributes: {key: SECRET}}}",
                "resource.k8s.io/v1, kind: ResourceSlice, spec: {sharedCounters: [{counters: {data: {value: kept}}}]}",
                "resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {metadata: {annotations: {note: SECRET}}, spec: {devices: {config: [{opaque: SECRET}], requests: [{name: kept}]}}}",
                "resource.k8s.io/v1, kind: ResourceClaim, status: {allocation: {devices: {results: [{consumedCapacity: {data: kept}}]}}}",
                "resource.k8s.io/v1, kind: ResourceClaim, spec: {devices: {config: [{opaque: SECRET}], requests: [{name: kept}]}}"
            })
    void freeTextGoesAndTheRestStays(String fields) {
        ObjectNode object = ManifestReader.read("test", "{apiVersion: " + fields.replace("POD", POD) + "}")
                .getFirst()
                .json();
        long kept = Pattern.compile("kept").matcher(object.toString()).results().count();

        String redacted = ObjectRedactor.redact(SchedulingKinds.of(object).orElseThrow(), object)
                .json()
                .toString();
        assertThat(redacted).doesNotContain("SECRET");
        assertThat(Pattern.compile("kept").matcher(redacted).results().count()).isEqualTo(kept);
    }

    @Test
    void aGpuBudgetStaysIfItIsANumber() {
        ObjectNode pod = ManifestReader.read("test", """
                {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [
                  {env: [{name: MERAPI_GPU_MEMORY_BYTES, value: '4096'}, {name: PIN, value: '1234'}]},
                  {env: [{name: MERAPI_GPU_MEMORY_BYTES, value: SECRET}]}]}}""").getFirst().json();

        assertThat(ObjectRedactor.redact(Pod.class, pod).json().at("/spec/containers"))
                .hasToString("[{\"env\":[{\"name\":\"MERAPI_GPU_MEMORY_BYTES\",\"value\":\"4096\"}]},{}]");
    }

    @Test
    void theConfigurationLosesItsCredentials() {
        String conf = ObjectRedactor.redactSchedulerConf(
                SchedulerConfig.BUILT_IN + "metrics: {elasticsearch.password: SECRET}");
        assertThat(conf).doesNotContain("SECRET");
        assertThat(SchedulerConfigParser.parse(conf)).isEqualTo(SchedulerConfigParser.builtIn());
    }
}
