package io.merapi.scheduler.facts;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.SchedulerConfig;

/** Something that the scheduler learns, from a watch, from its configuration, or as the outcome of a write. */
public sealed interface Change
        permits NodeFacts,
                PodFacts,
                GroupFacts,
                QueueFacts,
                Change.NodeGone,
                Change.PodGone,
                Change.GroupGone,
                Change.QueueGone,
                Change.PriorityClassSet,
                Change.PriorityClassGone,
                Change.Configured,
                Change.BindRefused,
                Change.EvictionFailed,
                Change.PodReportFailed,
                Change.GroupReportFailed,
                Change.QueueReportFailed {

    record NodeGone(String name) implements Change {}

    record PodGone(String uid) implements Change {}

    record GroupGone(ObjectRef group) implements Change {}

    record QueueGone(String name) implements Change {}

    record PriorityClassSet(String name, int value, boolean globalDefault) implements Change {}

    record PriorityClassGone(String name) implements Change {}

    record Configured(SchedulerConfig config) implements Change {}

    /** The pod is known not to be bound. */
    record BindRefused(String podUid, String cause) implements Change {}

    record EvictionFailed(String podUid) implements Change {}

    record PodReportFailed(String podUid) implements Change {}

    record GroupReportFailed(ObjectRef group) implements Change {}

    record QueueReportFailed(String name) implements Change {}
}
