package io.merapi.e2e.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Runs a real third-party operator. Each method waits until the operator has done what {@link ReplayedOperator} would
 * do.
 */
final class RealOperator implements Operator {
    private final IntegrationFixture fixture;
    private final Cluster cluster;
    private final ExternalProcess controller;
    private final Set<String> spawned = new HashSet<>();

    RealOperator(IntegrationFixture fixture, ExternalProcess controller) {
        this.fixture = fixture;
        this.cluster = fixture.cluster();
        this.controller = controller;
    }

    @Override
    public void writesPodGroup(String name, HasMetadata owner, String spec) {
        cluster.eventually(() -> {
            PodGroup group = cluster.podGroup(name);
            assertThat(group.getSpec()).isEqualTo(ReplayedOperator.spec(fixture, spec));
            assertThat(group.getMetadata().getOwnerReferences()).isEqualTo(OperatorPods.ownerReferences(owner));
        });
    }

    @Override
    public void deletesPodGroup(String name) {
        cluster.eventually(() -> assertThat(cluster.list(PodGroup.class))
                .noneMatch(group -> group.getMetadata().getName().equals(name)));
    }

    @Override
    public void scalesPodsTo(int count, OperatorPods operatorPods) {
        cluster.eventually(() -> assertThat(fixture.podsMatching(operatorPods.selector()))
                .hasSize(count)
                .allSatisfy(pod -> {
                    assertThat(pod.getSpec().getSchedulerName()).isEqualTo(operatorPods.scheduler());
                    assertThat(pod.getMetadata().getAnnotations().entrySet())
                            .containsAll(operatorPods.annotations().entrySet());
                    assertThat(pod.getSpec().getContainers()).anyMatch(operatorPods::matches);
                    assertThat(pod.getMetadata().getOwnerReferences())
                            .containsAll(OperatorPods.ownerReferences(operatorPods.owner()));
                }));
    }

    @Override
    public HasMetadata createsChild(String kind, HasMetadata owner, String annotation) {
        Supplier<List<GenericKubernetesResource>> created = () ->
                cluster.client().genericKubernetesResources(owner.getApiVersion(), kind).list().getItems().stream()
                        .filter(object -> !spawned.contains(object.getMetadata().getUid()))
                        .toList();
        cluster.eventually(() -> assertThat(created.get()).hasSize(1));
        HasMetadata object = created.get().getFirst();
        spawned.add(object.getMetadata().getUid());
        assertThat(object.getMetadata().getName()).matches(owner.getMetadata().getName() + "-[a-z0-9]{5}");
        assertThat(object.getMetadata().getAnnotations()).containsKey(annotation);
        return object;
    }

    @Override
    public void writesStatus(HasMetadata object, String path) {
        cluster.kubectl(
                        "wait",
                        object.getKind() + "/" + object.getMetadata().getName(),
                        "--for=" + path,
                        "--timeout=" + Cluster.TIMEOUT.toSeconds() + "s")
                .orThrow();
    }

    @Override
    public void close() {
        controller.close();
    }
}
