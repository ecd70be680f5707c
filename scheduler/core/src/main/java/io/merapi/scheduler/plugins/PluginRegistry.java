package io.merapi.scheduler.plugins;

import io.merapi.scheduler.config.KnownPlugins;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.plugins.binpack.BinpackPlugin;
import io.merapi.scheduler.plugins.capacity.CapacityPlugin;
import io.merapi.scheduler.plugins.cdp.CooldownProtectionPlugin;
import io.merapi.scheduler.plugins.claims.GpusOfferedTwicePlugin;
import io.merapi.scheduler.plugins.claims.VolumeAndDevicePlugin;
import io.merapi.scheduler.plugins.conformance.ConformancePlugin;
import io.merapi.scheduler.plugins.deviceshare.DeviceSharePlugin;
import io.merapi.scheduler.plugins.drf.DrfPlugin;
import io.merapi.scheduler.plugins.fairshare.FairShareSettings;
import io.merapi.scheduler.plugins.fragmentation.FragmentationPlugin;
import io.merapi.scheduler.plugins.gang.GangPlugin;
import io.merapi.scheduler.plugins.idlegpu.IdleGpuPlugin;
import io.merapi.scheduler.plugins.networktopology.NetworkTopologyPlugin;
import io.merapi.scheduler.plugins.nodegroup.NodeGroupPlugin;
import io.merapi.scheduler.plugins.nodeorder.NodeOrderPlugin;
import io.merapi.scheduler.plugins.noderejection.NodeRejectionPlugin;
import io.merapi.scheduler.plugins.overcommit.OvercommitPlugin;
import io.merapi.scheduler.plugins.pdb.DisruptionBudgetPlugin;
import io.merapi.scheduler.plugins.predicates.PredicatesPlugin;
import io.merapi.scheduler.plugins.priority.PriorityPlugin;
import io.merapi.scheduler.plugins.proportion.ProportionPlugin;
import io.merapi.scheduler.plugins.rescheduling.ReschedulingPlugin;
import io.merapi.scheduler.plugins.resourcequota.ResourceQuotaPlugin;
import io.merapi.scheduler.plugins.resourcestrategyfit.ResourceStrategyFitPlugin;
import io.merapi.scheduler.plugins.sharedcards.SharedCardsPlugin;
import io.merapi.scheduler.plugins.sla.SlaPlugin;
import io.merapi.scheduler.plugins.tasktopology.TaskTopologyPlugin;
import io.merapi.scheduler.plugins.tdm.TdmPlugin;
import io.merapi.scheduler.plugins.usage.UsagePlugin;
import java.util.List;

/** The one list of all plugins. The names that the configuration accepts, and its warnings, follow from this list. */
public final class PluginRegistry {
    /** The plugins that run if the configuration file lists them. The order in the file counts, not the order here. */
    private static final List<PluginDefinition<PluginFactory>> CONFIGURABLE = List.of(
            PriorityPlugin.DEFINITION,
            GangPlugin.DEFINITION,
            ConformancePlugin.DEFINITION,
            CooldownProtectionPlugin.DEFINITION,
            DisruptionBudgetPlugin.DEFINITION,
            FairShareSettings.DEFINITION,
            DrfPlugin.DEFINITION,
            ProportionPlugin.DEFINITION,
            CapacityPlugin.DEFINITION,
            OvercommitPlugin.DEFINITION,
            ResourceQuotaPlugin.DEFINITION,
            SlaPlugin.DEFINITION,
            PredicatesPlugin.DEFINITION,
            NodeOrderPlugin.DEFINITION,
            BinpackPlugin.DEFINITION,
            FragmentationPlugin.DEFINITION,
            DeviceSharePlugin.DEFINITION,
            NodeGroupPlugin.DEFINITION,
            ResourceStrategyFitPlugin.DEFINITION,
            TaskTopologyPlugin.DEFINITION,
            NetworkTopologyPlugin.DEFINITION,
            TdmPlugin.DEFINITION,
            UsagePlugin.DEFINITION,
            ReschedulingPlugin.DEFINITION);

    /** The plugins that run whatever the file says, in this order, after the listed ones. */
    private static final List<PluginFactory> ALWAYS_ON = List.of(
            NetworkTopologyPlugin.ALWAYS_ON,
            VolumeAndDevicePlugin.ALWAYS_ON,
            GpusOfferedTwicePlugin.ALWAYS_ON,
            NodeRejectionPlugin.ALWAYS_ON,
            SharedCardsPlugin.ALWAYS_ON,
            IdleGpuPlugin.ALWAYS_ON);

    /** Volcano's plugins that are accepted with a warning, and do nothing. */
    private static final List<String> IGNORED = List.of("extender", "numa-aware");

    public static final KnownPlugins<PluginFactory> ALL = new KnownPlugins<>(CONFIGURABLE, ALWAYS_ON, IGNORED);

    private PluginRegistry() {}
}
