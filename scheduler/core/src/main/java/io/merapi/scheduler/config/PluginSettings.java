package io.merapi.scheduler.config;

import java.time.Duration;

/**
 * The parsed arguments of one plugin. Each plugin has its own implementation, in its own package. Two equal files must
 * give equal settings, so use a record.
 *
 * <p>The nested interfaces are the settings that packages below the plugins need to read.
 */
public interface PluginSettings {
    /** Settings that make a gang's minMember binding: its minimum starts together or not at all. */
    interface GangScheduling extends PluginSettings {
        /** How long a gang that has only ever been partly bound may keep those pods before they are evicted. */
        Duration releaseAfter();
    }

    /** Settings that turn the volume checks on. */
    interface VolumeChecking extends PluginSettings {
        VolumeSettings volumes();
    }

    /** Settings under which past use orders queues and users. */
    interface PastUse extends PluginSettings {
        PastUseSettings pastUse();
    }

    /** Settings of a plugin that reads {@code enableHierarchy}. */
    interface Hierarchical extends PluginSettings {
        boolean hierarchy();
    }

    /** Settings of the vGPU contract. */
    interface DeviceSharing extends PluginSettings {
        VgpuSettings vgpu();
    }

    /** Settings under which a queue deserves what its {@code spec.deserved} says, instead of a share by weight. */
    interface DeservedFromSpec extends PluginSettings {
        DeviceCounting deviceCounting();
    }
}
