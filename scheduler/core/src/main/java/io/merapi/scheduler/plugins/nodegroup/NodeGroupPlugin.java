package io.merapi.scheduler.plugins.nodegroup;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.framework.PoolPlugin;
import java.util.List;

/** Keeps a queue's work on the node groups that its affinity names. */
public record NodeGroupPlugin(PluginSettings.NodeGroup settings) implements PoolPlugin {
    @Override
    public boolean allows(QueueInfo queue, Pool pool) {
        QueueFacts.Spec spec = terms(queue);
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
        QueueFacts.Spec spec = terms(queue);
        if (spec.antiAffinity().preferred().contains(pool.nodeGroup())) {
            // As far below an unnamed group as a required one is above it, or binpack would outweigh the wish.
            return spec.affinity().isEmpty() ? -100 : -1;
        }
        List<String> preferred = spec.affinity().preferred();
        int rank = preferred.indexOf(pool.nodeGroup());
        double bonus =
                rank < 0 ? 0 : settings.preferredOrder() ? 50.0 * (preferred.size() - rank) / preferred.size() : 50;
        return bonus + (spec.affinity().required().contains(pool.nodeGroup()) ? 100 : 0);
    }

    private QueueFacts.Spec terms(QueueInfo queue) {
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
