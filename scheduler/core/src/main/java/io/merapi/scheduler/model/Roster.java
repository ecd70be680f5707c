package io.merapi.scheduler.model;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A gang's pods, by stage, role and slot, so that no question about them needs a scan. */
public final class Roster {
    private final Map<Stage, Set<Member>> byStage = new EnumMap<>(Stage.class);
    private final Map<String, Map<Stage, Integer>> countsByRole = new HashMap<>();
    private final Map<Slot, NavigableSet<Member>> waiting = new LinkedHashMap<>();
    private final Set<Member> condemned = new LinkedHashSet<>(0);
    private final Set<Member> refused = new LinkedHashSet<>();
    private final Set<Member> unreported = new LinkedHashSet<>();

    private final NavigableMap<String, Integer> otherSchedulers = new TreeMap<>();
    private final Set<Member> astray = new LinkedHashSet<>(0);
    private int size;
    private int initializers;
    private int drivers;
    private int endedDrivers;

    public boolean isEmpty() {
        return byStage.isEmpty();
    }

    public int count(Stage stage) {
        return byStage.getOrDefault(stage, Set.of()).size();
    }

    public int count(Set<Stage> stages) {
        int count = 0;
        for (Stage stage : stages) {
            count += count(stage);
        }
        return count;
    }

    public int unfinished() {
        return count(Stage.PLACED) + count(Stage.UNPLACED) + count(Stage.GATED) + count(Stage.ELSEWHERE);
    }

    public int count(String role, Set<Stage> stages) {
        Map<Stage, Integer> counts = countsByRole.getOrDefault(role, Map.of());
        int count = 0;
        for (Stage stage : stages) {
            count += counts.getOrDefault(stage, 0);
        }
        return count;
    }

    /** A copy, so the pods may change stage meanwhile. */
    public List<Member> in(Stage stage) {
        return List.copyOf(byStage.getOrDefault(stage, Set.of()));
    }

    public List<Member> in(Set<Stage> stages) {
        return some(stages).toList();
    }

    /** No copy is made, so a look at the first few costs little. */
    Stream<Member> some(Set<Stage> stages) {
        return byStage.entrySet().stream()
                .filter(entry -> stages.contains(entry.getKey()))
                .flatMap(entry -> entry.getValue().stream());
    }

    List<Member> all() {
        return in(byStage.keySet());
    }

    public Map<Slot, NavigableSet<Member>> waiting() {
        return waiting;
    }

    /** The pods whose last bind was refused, whatever their stage is now. */
    public Set<Member> refused() {
        return refused;
    }

    /** The pods that bear the mark of an eviction which is not under way. */
    public Set<Member> condemned() {
        return condemned;
    }

    /** The unplaced pods that changed since they were last reported on. The reporter takes them out. */
    public Set<Member> unreported() {
        return unreported;
    }

    /** A scheduler other than this one that some of the pods name. */
    public Optional<String> otherScheduler() {
        return otherSchedulers.isEmpty() ? Optional.empty() : Optional.of(otherSchedulers.firstKey());
    }

    /** The pods that name another scheduler, each once. */
    public List<Member> takeAstray() {
        List<Member> taken = List.copyOf(astray);
        taken.forEach(pod -> pod.toldAstray = true);
        astray.clear();
        return taken;
    }

    public boolean hasDriver() {
        return drivers > endedDrivers;
    }

    public boolean hasDriverEnded() {
        return drivers > 0 && !hasDriver();
    }

    boolean isInitializing() {
        return initializers > 0 && initializers == size && unfinished() > 0;
    }

    /** Whether initializers have run, and nothing else has. */
    public boolean isInitialized() {
        return initializers > 0 && initializers == count(Stage.SUCCEEDED);
    }

    void add(Member pod) {
        if (!pod.facts.ours() && !pod.toldAstray) {
            astray.add(pod);
        }
        byStage.computeIfAbsent(pod.stage, _ -> new LinkedHashSet<>()).add(pod);
        tally(pod, 1);
        if (pod.stage == Stage.WAITING) {
            waiting.computeIfAbsent(pod.slot(), _ -> new TreeSet<>(Member.ORDER))
                    .add(pod);
        }
        if (pod.facts.tenure().condemned() && Stage.CONFIRMED.contains(pod.stage)) {
            condemned.add(pod);
        }
        if (pod.refusal != null) {
            refused.add(pod);
        }
        if (Stage.UNPLACED.contains(pod.stage)) {
            unreported.add(pod);
        }
    }

    void remove(Member pod) {
        byStage.computeIfPresent(pod.stage, (_, pods) -> pods.remove(pod) && pods.isEmpty() ? null : pods);
        tally(pod, -1);
        if (pod.stage == Stage.WAITING) {
            waiting.computeIfPresent(pod.slot(), (_, pods) -> pods.remove(pod) && pods.isEmpty() ? null : pods);
        }
        refused.remove(pod);
        condemned.remove(pod);
        unreported.remove(pod);
        astray.remove(pod);
    }

    void move(Member pod, Stage stage) {
        remove(pod);
        pod.stage = stage;
        add(pod);
    }

    private void tally(Member pod, int change) {
        size += change;
        initializers += pod.part == Part.INITIALIZER ? change : 0;
        drivers += pod.part == Part.DRIVER ? change : 0;
        endedDrivers += pod.part == Part.DRIVER && (pod.facts.isFinished() || pod.stage == Stage.LEAVING) ? change : 0;
        if (!pod.facts.ours()) {
            otherSchedulers.merge(pod.facts.otherScheduler(), change, (a, b) -> a + b == 0 ? null : a + b);
        }
        countsByRole
                .computeIfAbsent(pod.facts.role(), _ -> new EnumMap<>(Stage.class))
                .merge(pod.stage, change, Integer::sum);
    }
}
