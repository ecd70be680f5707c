package io.merapi.scheduler.plugins;

import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import java.util.List;

/** Keeps a queue's work on the node groups that its affinity names. */
record NodeGroupPlugin(PluginSettings.NodeGroup settings) implements PoolRule {
    @Override
    public boolean allows(QueueAccount queue, Pool pool) {
        QueueFacts.Terms terms = terms(queue);
        String group = pool.nodeGroup();
        if (terms.antiAffinity().preferred().contains(group)) {
            return true;
        }
        if (terms.antiAffinity().required().contains(group)) {
            return false;
        }
        if (!terms.affinity().isEmpty()) {
            return terms.affinity().required().contains(group)
                    || terms.affinity().preferred().contains(group);
        }
        return switch (settings.withoutAffinity()) {
            case NOWHERE -> false;
            case UNGROUPED_NODES -> group.isEmpty();
            case ANYWHERE -> true;
        };
    }

    @Override
    public double preference(QueueAccount queue, Pool pool) {
        QueueFacts.Terms terms = terms(queue);
        if (terms.antiAffinity().preferred().contains(pool.nodeGroup())) {
            // As far below an unnamed group as a required one is above it, or binpack would outweigh the wish.
            return terms.affinity().isEmpty() ? -100 : -1;
        }
        List<String> preferred = terms.affinity().preferred();
        int rank = preferred.indexOf(pool.nodeGroup());
        double bonus =
                rank < 0 ? 0 : settings.preferredOrder() ? 50.0 * (preferred.size() - rank) / preferred.size() : 50;
        return bonus + (terms.affinity().required().contains(pool.nodeGroup()) ? 100 : 0);
    }

    private QueueFacts.Terms terms(QueueAccount queue) {
        if (!settings.inherit()) {
            return queue.terms();
        }
        return queue.lineage().stream()
                .map(QueueAccount::terms)
                .filter(terms ->
                        !terms.affinity().isEmpty() || !terms.antiAffinity().isEmpty())
                .findFirst()
                .orElse(queue.terms());
    }
}
