package io.merapi.cli.doctor;

import io.merapi.api.Names;
import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.doctor.InstallationChecks.Finding;
import io.merapi.cli.doctor.InstallationChecks.Health;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.QueueObjects;
import io.merapi.cli.objects.QueuePolicies;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.facts.QueueFacts;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The doctor's check that every QueuePolicy takes effect, and that no guarantee is open to every namespace. */
record QueuePolicyCheck(ClusterSnapshot cluster) {
    private static final int MAX_LISTED = 10;

    /** A cluster without the CRD has no policies, so its guarantees are open. */
    static Finding check(String component, ResourceClient api) {
        ClusterLister.KindListing policies = ClusterLister.list(api, QueuePolicy.class, "");
        if (!policies.complete()) {
            return Finding.hidden(component);
        }
        return new QueuePolicyCheck(new ClusterSnapshot(
                        api.now(),
                        ClusterSnapshot.SchedulerSettings.BUILT_IN,
                        Stream.concat(api.list(Queue.class, "", "").stream(), policies.objects().stream())
                                .toList()))
                .check(component);
    }

    Finding check(String component) {
        var policies = new QueuePolicies(cluster);
        List<String> faults = policies.all().stream()
                .filter(policy -> !policy.faults().isEmpty())
                .map(policy -> policy.title() + " cannot be read, so no job starts under it: "
                        + policy.faults().getFirst())
                .toList();
        var warnings = new ArrayList<String>();
        var remedies = new ArrayList<String>();
        List<String> open = openGuarantees(policies);
        if (!open.isEmpty()) {
            warnings.addAll(open);
            remedies.add("give each such queue a QueuePolicy with a namespaceSelector");
        }
        List<String> unused = withoutQueue(policies);
        if (!unused.isEmpty()) {
            warnings.addAll(unused);
            remedies.add("name each policy after its queue");
        }
        if (!faults.isEmpty()) {
            warnings.addAll(0, faults);
            remedies.addFirst("correct the policy with kubectl edit queuepolicy");
        }
        if (warnings.isEmpty()) {
            return new Finding(
                    component,
                    Health.OK,
                    "there are " + policies.all().size() + ", and no guarantee is open to every namespace",
                    "");
        }
        return new Finding(
                component,
                faults.isEmpty() ? Health.WARNING : Health.FAILED,
                String.join("; ", warnings.subList(0, Math.min(MAX_LISTED, warnings.size())))
                        + (warnings.size() > MAX_LISTED ? "; and " + (warnings.size() - MAX_LISTED) + " more" : ""),
                String.join("; ", remedies));
    }

    /** A parent's guarantee is safe if every leaf below it admits only some namespaces. */
    private List<String> openGuarantees(QueuePolicies policies) {
        QueueTree<StoredObject> tree = QueueObjects.tree(cluster);
        return tree.all().stream()
                .filter(queue -> !QueueTree.isRoot(queue.name()) && hasGuarantee(queue))
                .filter(queue -> Stream.concat(
                                Stream.of(queue),
                                tree.levelsBelow(queue, _ -> true).stream().flatMap(List::stream))
                        .map(StoredObject::name)
                        .anyMatch(name -> tree.isLeaf(name)
                                && policies.of(name).namespaces().isEmpty()))
                .map(queue -> "queue " + queue.name() + " has a guarantee and "
                        + lack(policies.of(queue.name()))
                        + ", so any namespace can use it")
                .toList();
    }

    private static String lack(EffectivePolicy policy) {
        if (policy.isNone()) {
            return "no QueuePolicy";
        }
        return policy.policies().stream().anyMatch(each -> each.namespaces() != null)
                ? "an empty namespaceSelector"
                : "no namespaceSelector";
    }

    private boolean hasGuarantee(StoredObject queue) {
        return cluster.factsOf(queue).stream()
                .flatMap(facts -> ((QueueFacts) facts).spec().guarantee().values().stream())
                .anyMatch(amount -> amount > 0);
    }

    private List<String> withoutQueue(QueuePolicies policies) {
        List<String> queues =
                cluster.all(Queue.class).stream().map(StoredObject::name).toList();
        return policies.all().stream()
                .filter(policy -> !QueueTree.isRoot(policy.name()) && !queues.contains(policy.name()))
                .map(policy -> policy.title() + " has no queue" + Names.didYouMean(policy.name(), queues))
                .toList();
    }
}
