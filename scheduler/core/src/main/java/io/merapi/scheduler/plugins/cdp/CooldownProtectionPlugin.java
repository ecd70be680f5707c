package io.merapi.scheduler.plugins.cdp;

import io.merapi.api.Keys;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.EvictionProtections.Protection;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.ProtectionPlugin;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Protects a pod from eviction for the cooldown time that it names, counted from its bind. */
public record CooldownProtectionPlugin() implements ProtectionPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION = PluginDefinition.withoutArguments(
            "cdp", _ -> List.of(new CooldownProtectionPlugin()), PluginDefinition.Trait.ALWAYS_PROTECTS);

    @Override
    public @Nullable Protection protection(PodInfo pod, Instant now) {
        Duration cooldown = pod.facts().preemption().cooldown();
        if (cooldown == null) {
            return null;
        }
        Instant until = pod.boundAt().plus(cooldown);
        return now.isBefore(until) ? new Protection(Keys.COOLDOWN_TIME, until, true) : null;
    }
}
