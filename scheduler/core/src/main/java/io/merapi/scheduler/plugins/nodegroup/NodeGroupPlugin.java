package io.merapi.scheduler.plugins.nodegroup;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PoolPlugin;
import java.util.List;

/** Keeps a queue's pods on the node groups that the queue's affinity allows, and prefers those that it prefers. */
public record NodeGroupPlugin(NodeGroupSettings settings) implements PoolPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.hierarchical("nodegroup", NodeGroupSettings::parse);

    @Override
    public boolean allows(QueueInfo queue, Pool pool) {
        QueueFacts.Spec spec = specWithAffinity(queue);
        String group = pool.nodeGroup();
        if (spec.antiAffinity().preferred().contains(group)) {
            return true;
        }
        if (spec.antiAffinity().required().contains(group)) {
            return false;
        }
        if (!spec.affinity().isEmpty()) {
            return spec.affinity().required().contains(group)
                    || spec.affinity().preferred().contains(group);
        }
        return switch (settings.withoutAffinity()) {
            case NOWHERE -> false;
            case UNGROUPED_NODES -> group.isEmpty();
            case ANYWHERE -> true;
        };
    }

    @Override
    public double score(QueueInfo queue, Pool pool) {
        QueueFacts.Spec spec = specWithAffinity(queue);
        if (spec.antiAffinity().preferred().contains(pool.nodeGroup())) {
            // A required group scores 100 more than a group that the queue does not name, so an avoided group scores
            // 100 less. A smaller gap would be outweighed by binpack.
            return spec.affinity().isEmpty() ? -100 : -1;
        }
        List<String> preferred = spec.affinity().preferred();
        int rank = preferred.indexOf(pool.nodeGroup());
        double bonus =
                rank < 0 ? 0 : settings.preferredOrder() ? 50.0 * (preferred.size() - rank) / preferred.size() : 50;
        return bonus + (spec.affinity().required().contains(pool.nodeGroup()) ? 100 : 0);
    }

    /** The queue's own spec, or with {@code enableHierarchy} that of the nearest ancestor that has an affinity. */
    private QueueFacts.Spec specWithAffinity(QueueInfo queue) {
        if (!settings.inherit()) {
            return queue.spec();
        }
        return queue.pathToRoot().stream()
                .map(QueueInfo::spec)
                .filter(spec ->
                        !spec.affinity().isEmpty() || !spec.antiAffinity().isEmpty())
                .findFirst()
                .orElse(queue.spec());
    }
}
