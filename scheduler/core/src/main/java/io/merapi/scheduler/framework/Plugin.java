package io.merapi.scheduler.framework;

/**
 * The parent of all extension points. A plugin implements one or more of them.
 *
 * <p>The interface is sealed, so a plugin can only implement extension points that are listed here, and {@code
 * FrameworkTest} fails if {@link Framework} does not collect one of them. In their comments, "file order" is the order
 * of the plugins in the configuration file, across tiers.
 */
public sealed interface Plugin
        permits JobOrderPlugin,
                TaskOrderPlugin,
                QueueOrderPlugin,
                EnqueuePlugin,
                PoolPlugin,
                NodeClassFilterPlugin,
                NodeBucketScorePlugin,
                CardScorePlugin,
                PerNodePlugin,
                FavoredNodesPlugin,
                DomainScorePlugin,
                StarvationPlugin,
                PreemptionPlugin,
                ReclaimPlugin,
                ProtectionPlugin {}
