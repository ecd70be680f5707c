package io.merapi.scheduler.framework;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.KnownPlugins;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TestCompiler;
import io.merapi.scheduler.plugins.PluginRegistry;
import io.merapi.scheduler.resources.ResourceVector;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A registered plugin is never skipped silently, whichever extension point it implements. */
class FrameworkTest {
    @TempDir
    Path directory;

    @Test
    void everyExtensionPointIsCollected() {
        var framework = new Framework(new ClusterCache(SchedulerConfigParser.builtIn()));
        assertThat(framework.collectedExtensionPoints())
                .containsExactlyInAnyOrderElementsOf(
                        extensionPoints(Plugin.class).toList());
    }

    @Test
    void aPluginCannotInventAnExtensionPoint() {
        assertThat(compile("non-sealed interface Example extends Plugin {}"))
                .anyMatch(error -> error.contains("sealed"));
        assertThat(compile("interface Example extends JobOrderPlugin {}")).isEmpty();
    }

    @Test
    void aPerNodeFilterMustStateItsScopeAndItsEvents() {
        String filter =
                "class Example implements PerNodeFilterPlugin { public void addFilters(PodContext p, PerNodeChecks c) {} %s }";
        String scope = "public PodScope scope() { return PodScope.EVERY_POD; }";
        String events = "public java.util.Set<ClusterEvent> eventsToRegister() { return java.util.Set.of(); }";
        assertThat(compile(filter.formatted(events))).singleElement().asString().contains("scope()");
        assertThat(compile(filter.formatted(scope))).singleElement().asString().contains("eventsToRegister()");
        assertThat(compile(filter.formatted(scope + events))).isEmpty();
    }

    @Test
    void aPerNodeFilterRunsForThePodsInItsScopeEvenIfTheyHaveNoConstraints() {
        SchedulerFixture cluster = new SchedulerFixture()
                .configure(withPlugin(SchedulerConfig.BUILT_IN, new KeepsOffNode("picky", "n0")))
                .add(node("n0", 4), node("n1", 16))
                .add(job("plain", pods(1)))
                .runUntilIdle()
                .add(job("picky", pods(1)))
                .runUntilIdle();
        assertThat(cluster.nodesOf("plain")).containsExactly("n0");
        assertThat(cluster.nodesOf("picky")).containsExactly("n1");
    }

    @Test
    void theBonusesOfFavoredNodesPluginsAddUp() {
        SchedulerFixture cluster = new SchedulerFixture()
                .configure(withPlugin(
                        SchedulerConfig.BUILT_IN,
                        new Favors(Map.of("n0", 3000.0, "n1", 2000.0)),
                        new Favors(Map.of("n1", 2000.0, "n2", 3000.0))))
                .addNodes(3, 4)
                .add(job("train", pods(1)))
                .runUntilIdle();
        assertThat(cluster.nodesOf("train")).containsExactly("n1");
    }

    @Test
    void aRegisteredReclaimPluginDecidesIfItsPrecedenceIsHighest() {
        assertThat(evictionsUnder(new NeverReclaims(1))).isNotEmpty();
        assertThat(evictionsUnder(new NeverReclaims(1000))).isEmpty();
    }

    @Test
    void requeueEventsAreThoseThatTheListedPluginsRegister() {
        assertThat(requeueEvents(SchedulerConfig.BUILT_IN))
                .contains(ClusterEvent.SELECTED_POD_CHANGED, ClusterEvent.CLAIM_MAY_FIT)
                .doesNotContain(ClusterEvent.NODE_LOAD_CHANGED, ClusterEvent.REVOCABLE_ZONE_CHANGED);
        assertThat(requeueEvents(SchedulerConfigs.withPlugin("usage"))).contains(ClusterEvent.NODE_LOAD_CHANGED);
        assertThat(requeueEvents(SchedulerConfigs.withPlugin("tdm"))).contains(ClusterEvent.REVOCABLE_ZONE_CHANGED);
    }

    @Test
    void twoPluginsCannotHaveTheSameName() {
        var definition = PluginRegistry.ALL.configurable().getFirst();
        assertThatThrownBy(() -> new KnownPlugins<>(List.of(definition, definition), List.of(), List.of()))
                .hasMessage("two plugins have the same name");
    }

    private static Stream<Class<?>> extensionPoints(Class<?> type) {
        return type.isSealed()
                ? Stream.of(type.getPermittedSubclasses())
                        .flatMap(each -> Stream.concat(Stream.of(each), extensionPoints(each)))
                : Stream.empty();
    }

    private List<String> compile(String declaration) {
        String imports = "import io.merapi.scheduler.cache.*; import io.merapi.scheduler.framework.*; ";
        return TestCompiler.compile(Map.of("Example.java", imports + declaration), directory);
    }

    private static Set<ClusterEvent> requeueEvents(String conf) {
        return new Framework(new ClusterCache(SchedulerConfigParser.parse(conf))).requeueEvents();
    }

    /** Queue a fills the cluster, and then queue b asks for its half. */
    private static List<String> evictionsUnder(ReclaimPlugin plugin) {
        return new SchedulerFixture()
                .configure(withPlugin(SchedulerConfigs.WITH_PREEMPTION, plugin))
                .addNodes(1, 4)
                .add(queue("a"), queue("b"))
                .add(job("first", pods(4)).minAvailable(1).inQueue("a"))
                .runUntilIdle()
                .add(job("second", pods(2)).inQueue("b"))
                .advanceSeconds(5)
                .evictedPods();
    }

    /** Registers the plugin beside the real ones, and lists it last in the file. */
    private static SchedulerConfig withPlugin(String conf, Plugin... plugins) {
        KnownPlugins<PluginFactory> real = PluginRegistry.ALL;
        var configurable = new ArrayList<>(real.configurable());
        configurable.add(PluginDefinition.withoutArguments("example", _ -> List.of(plugins)));
        return SchedulerConfig.parse(
                SchedulerConfigs.withPlugin(conf, "example"),
                new KnownPlugins<>(configurable, real.alwaysOn(), real.ignored()));
    }

    /** Keeps the pods of one job off one node. */
    private record KeepsOffNode(String job, String node) implements PerNodeFilterPlugin {
        @Override
        public PodScope scope() {
            return PodScope.where((gang, _) -> gang.name().startsWith(job));
        }

        @Override
        public Set<ClusterEvent> eventsToRegister() {
            return Set.of();
        }

        @Override
        public void addFilters(PodContext pod, PerNodeChecks checks) {
            if (pod.gang().name().startsWith(job)) {
                checks.require(candidate -> !candidate.name().equals(node), () -> "are " + node);
            }
        }
    }

    /** Gives some nodes a bonus. It lists none, so only the nodes that equal the best one are compared. */
    private record Favors(Map<String, Double> bonuses) implements FavoredNodesPlugin, FavoredNodes {
        @Override
        public FavoredNodes favoredNodes(Gang gang, String role) {
            return this;
        }

        @Override
        public Stream<NodeInfo> stream() {
            return Stream.empty();
        }

        @Override
        public double score(NodeInfo node) {
            return bonuses.getOrDefault(node.name(), 0.0);
        }
    }

    /** Forbids all reclaim. */
    private record NeverReclaims(int precedence) implements ReclaimPlugin {
        @Override
        public boolean mayReclaim(ReclaimRequest request, QueueInfo victim, ResourceVector more) {
            return false;
        }

        @Override
        public boolean isReclaimable(
                ReclaimRequest request,
                QueueInfo victim,
                ResourceVector loss,
                Collection<Pool> where,
                ResourceVector reserved) {
            return false;
        }
    }
}
