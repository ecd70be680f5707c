package io.merapi.e2e.controller;

import static io.merapi.e2e.controller.ManualScheduler.job;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Secret;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import java.io.IOException;
import java.io.StringReader;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.bouncycastle.crypto.util.OpenSSHPublicKeyUtil;
import org.bouncycastle.crypto.util.PublicKeyFactory;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.junit.jupiter.api.Test;

/** The objects that the job plugins create are valid, follow the Job, and are deleted with it. */
@EndToEnd
class JobPluginResourcesTest {
    private final Cluster cluster;
    private final JobLifecycleFixture jobs;

    JobPluginResourcesTest(Cluster cluster) {
        this.cluster = cluster;
        this.jobs = new JobLifecycleFixture(cluster);
    }

    /** Creates a PersistentVolume, because a pod is not scheduled until its PVC is bound. */
    private void createPersistentVolume() {
        cluster.create("""
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: %s}
        spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce, ReadWriteMany], hostPath: {path: /data}}""".formatted(cluster.namespace()));
    }

    @Test
    void theApiServerAcceptsAllThatEveryPluginMakesAndItGoesAtTheEnd() {
        createPersistentVolume();
        cluster.apply("""
                apiVersion: batch.volcano.sh/v1alpha1
                kind: Job
                metadata: {name: all}
                spec:
                  plugins: {env: [], mpi: [], pytorch: [--wait-master-enabled], tensorflow: [], hcclrank: [], ray: [--head=master, --headContainer=worker]}
                  volumes: [{mountPath: /data, volumeClaim: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}]
                  tasks:
                    - name: master
                      replicas: 1
                      policies: [{event: TaskCompleted, action: CompleteJob}]
                      template: &pod {spec: {restartPolicy: Never, containers: [{name: worker, image: i}]}}
                    - {name: worker, replicas: 1, template: *pod}""");
        jobs.awaitStatus("all", "Running", 2, 0);
        String claim = cluster.list(PersistentVolumeClaim.class)
                .getFirst()
                .getMetadata()
                .getName();
        cluster.eventually(() -> assertThat(
                        cluster.job("all").getSpec().volumes().getFirst().volumeClaimName())
                .isEqualTo(claim));
        assertThat(dependentResources())
                .containsExactlyInAnyOrder(
                        "configmap/all-svc",
                        "secret/all-ssh",
                        "service/all",
                        "service/all-head-svc",
                        "networkpolicy.networking.k8s.io/all");
        String key = cluster.get(Secret.class, "all-ssh").getData().get("id_rsa");

        cluster.kubectl(
                        "patch",
                        "vcjob",
                        "all",
                        "--type=json",
                        "-p",
                        "[{\"op\": \"replace\", \"path\": \"/spec/tasks/1/replicas\", \"value\": 2}]")
                .orThrow();
        jobs.awaitStatus("all", "Running", 3, 0);
        assertThat(cluster.get(ConfigMap.class, "all-svc").getData())
                .containsEntry("worker.host", "all-worker-0.all\nall-worker-1.all");
        assertThat(cluster.get(Secret.class, "all-ssh").getData()).containsEntry("id_rsa", key);

        jobs.endPod("all-master-0", 0);
        jobs.awaitStatus("all", "Completed", 0, 0);
        cluster.eventually(() -> assertThat(dependentResources()).isEmpty());
        assertThat(cluster.list(PersistentVolumeClaim.class)).hasSize(1);
    }

    private List<String> dependentResources() {
        return cluster.kubectl("get", "configmap,secret,service,networkpolicy", "-o", "name")
                .stdout()
                .lines()
                .filter(name -> name.contains("/all"))
                .toList();
    }

    @Test
    void anotherLibraryReadsTheKeysAsAPair() throws IOException {
        cluster.create(job("keyed", 1, "plugins: {ssh: []}"));
        jobs.awaitStatus("keyed", "Running", 1, 0);
        Map<String, String> files = cluster.get(Secret.class, "keyed-ssh").getData();
        UnaryOperator<String> text = name -> new String(Base64.getDecoder().decode(files.get(name)), UTF_8);

        var pair = (PEMKeyPair) new PEMParser(new StringReader(text.apply("id_rsa"))).readObject();
        byte[] expected = OpenSSHPublicKeyUtil.encodePublicKey(PublicKeyFactory.createKey(pair.getPublicKeyInfo()));

        assertThat(text.apply("authorized_keys"))
                .isEqualTo("ssh-rsa " + Base64.getEncoder().encodeToString(expected) + "\n");
    }

    @Test
    void aConflictingServiceAndAMissingPvcShowOnTheJobUntilTheyAreFixed() {
        createPersistentVolume();
        cluster.kubectl("create", "service", "clusterip", "clash", "--clusterip=None")
                .orThrow();
        cluster.create(job("clash", 1, "plugins: {svc: []}", "volumes: [{mountPath: /d, volumeClaimName: data}]"));
        cluster.awaitEvent("clash", "PVCError", "\"data\" does not exist");

        cluster.apply(
                "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}");
        cluster.awaitEvent("clash", "PluginError", "services \"clash\" already exists");

        cluster.kubectl("delete", "service", "clash").orThrow();
        jobs.awaitStatus("clash", "Running", 1, 0);
    }
}
