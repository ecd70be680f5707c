package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;

import io.merapi.scheduler.scenario.Rules;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimTask;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** Places a few pods under random rules by trying everything. It shares no code with the scheduler. */
final class BruteForce {
    static final String HOST = "kubernetes.io/hostname";

    enum Rule {
        NONE,
        PORT,
        APART,
        NEAR,
        SPREAD
    }

    record Kind(SimTask task, Rule rule, String app, String key) {
        String own() {
            return task.labels.get("app");
        }
    }

    record Placed(Kind kind, SimNode node) {}

    private BruteForce() {}

    static Kind kind(String name, Random random) {
        SimTask task =
                task(name, random.nextInt(1, 3)).cpu(random.nextInt(1, 3)).label("app", "a" + random.nextInt(2));
        var kind = new Kind(
                task, Rule.values()[random.nextInt(5)], "a" + random.nextInt(2), random.nextBoolean() ? HOST : "zone");
        switch (kind.rule()) {
            case NONE -> {}
            case PORT -> Rules.listening(task);
            case APART -> task.having(Rules.apart(kind.app(), kind.key()));
            case NEAR -> task.having(Rules.near(kind.app(), kind.key()));
            case SPREAD -> task.having(Rules.spread(kind.app(), kind.key(), "DoNotSchedule"));
        }
        return kind;
    }

    /** Tries every pod next, on every node that it is offered. */
    static boolean completes(
            List<Kind> left,
            List<Placed> placed,
            List<SimNode> nodes,
            BiPredicate<Placed, List<Placed>> offered,
            Set<List<String>> seen) {
        if (left.isEmpty()) {
            return true;
        }
        if (!seen.add(placed.stream()
                .map(each -> each.kind().task().name + each.node().name)
                .sorted()
                .toList())) {
            return false;
        }
        for (Kind kind : left) {
            for (SimNode node : nodes) {
                var next = new Placed(kind, node);
                List<Kind> rest = new ArrayList<>(left);
                rest.remove(kind);
                if (offered.test(next, placed)
                        && allows(next, placed, nodes)
                        && completes(
                                rest,
                                Stream.concat(placed.stream(), Stream.of(next)).toList(),
                                nodes,
                                offered,
                                seen)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static boolean allows(Placed pod, List<Placed> placed, List<SimNode> nodes) {
        Kind kind = pod.kind();
        List<Placed> here =
                placed.stream().filter(other -> other.node().equals(pod.node())).toList();
        List<Placed> peers = placed.stream()
                .filter(other -> other.kind().own().equals(kind.app()))
                .toList();
        int self = kind.own().equals(kind.app()) ? 1 : 0;
        return here.stream()
                                        .mapToLong(other ->
                                                other.kind().task().request.get("cpu"))
                                        .sum()
                                + kind.task().request.get("cpu")
                        <= pod.node().size.get("cpu")
                && placed.stream()
                        .noneMatch(other -> other.kind().rule() == Rule.APART
                                && other.kind().app().equals(kind.own())
                                && beside(
                                                List.of(other),
                                                pod.node(),
                                                other.kind().key())
                                        > 0)
                && switch (kind.rule()) {
                    case NONE -> true;
                    case PORT -> here.stream().noneMatch(other -> other.kind().rule() == Rule.PORT);
                    case APART -> beside(peers, pod.node(), kind.key()) == 0;
                    case NEAR -> beside(peers, pod.node(), kind.key()) > 0 || (peers.isEmpty() && self == 1);
                    case SPREAD ->
                        beside(peers, pod.node(), kind.key())
                                        + self
                                        - nodes.stream()
                                                .mapToLong(node -> beside(peers, node, kind.key()))
                                                .min()
                                                .orElseThrow()
                                <= 1;
                };
    }

    private static long beside(List<Placed> pods, SimNode node, String key) {
        return pods.stream()
                .filter(pod -> pod.node().labels.get(key).equals(node.labels.get(key)))
                .count();
    }
}
