package io.merapi.cli.objects;

import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.scheduling.Queue;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.facts.QueuePolicyFacts;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The QueuePolicies of a snapshot, and what they allow. */
public final class QueuePolicies {
    private final ClusterSnapshot cluster;
    private final Map<String, PolicyRules> byName = new TreeMap<>();

    public QueuePolicies(ClusterSnapshot cluster) {
        this.cluster = cluster;
        cluster.facts(QueuePolicy.class, QueuePolicyFacts.class)
                .forEach(policy -> byName.put(policy.ref().name(), policy.rules()));
    }

    /** In order of name. */
    public Collection<PolicyRules> all() {
        return byName.values();
    }

    public EffectivePolicy of(String queue) {
        return EffectivePolicy.of(
                queue,
                name -> cluster.find(Queue.class, name)
                        .map(QueueObjects::parentOf)
                        .orElse(null),
                byName::get);
    }

    /** False too if the queue selects by labels, and the namespace is not in the snapshot. */
    public boolean mayUse(String namespace, String queue) {
        EffectivePolicy policy = of(queue);
        return cluster.find(Namespace.class, namespace)
                .map(object -> policy.admits(labelsOf(object)))
                .orElseGet(() -> policy.namespaces().isEmpty() && policy.admits(Map.of()));
    }

    /** The open leaf queues that the namespace may use, in order of name. */
    public List<String> usableQueues(String namespace) {
        QueueTree<StoredObject> tree = QueueObjects.tree(cluster);
        return tree.all().stream()
                .filter(queue -> !QueueObjects.isClosedOrClosing(queue))
                .map(StoredObject::name)
                .filter(queue -> tree.isLeaf(queue) && mayUse(namespace, queue))
                .toList();
    }

    public boolean allowsClass(String queue, String priorityClass) {
        return of(queue)
                .priorityClassRefusal(queue, priorityClass, defaultClass(cluster.all(PriorityClass.class).stream()))
                .isEmpty();
    }

    public static Map<String, String> labelsOf(StoredObject namespace) {
        var labels = new HashMap<String, String>();
        namespace.json().at("/metadata/labels").forEachEntry((key, value) -> labels.put(key, value.asText()));
        return labels;
    }

    /** The name of the default among these PriorityClasses, or an empty string. */
    public static String defaultClass(Stream<StoredObject> classes) {
        return classes.filter(each -> each.json().path("globalDefault").asBoolean())
                .min(Comparator.comparingLong(each -> each.json().path("value").asLong()))
                .map(StoredObject::name)
                .orElse("");
    }
}
