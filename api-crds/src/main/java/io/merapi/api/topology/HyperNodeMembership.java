package io.merapi.api.topology;

import io.merapi.api.labels.Selector;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells which nodes and HyperNodes are direct members of a HyperNode. An invalid selector matches nothing. */
public record HyperNodeMembership(
        Set<String> namedNodes,
        List<NamePattern> nodePatterns,
        List<Selector> nodeSelectors,
        Set<String> namedHyperNodes,
        List<NamePattern> hyperNodePatterns) {

    public static HyperNodeMembership of(@Nullable HyperNodeSpec spec) {
        List<MemberSelector> nodes = selectors(spec, MemberType.NODE);
        List<MemberSelector> hyperNodes = selectors(spec, MemberType.HYPER_NODE);
        var compiler = new NamePattern.BoundedCompiler();
        return new HyperNodeMembership(
                names(nodes),
                patterns(nodes, compiler),
                nodes.stream()
                        .flatMap(selector -> Stream.ofNullable(selector.labelMatch()))
                        .map(Selector::of)
                        .filter(labels -> !labels.isEmpty())
                        .toList(),
                names(hyperNodes),
                patterns(hyperNodes, compiler));
    }

    private static List<MemberSelector> selectors(@Nullable HyperNodeSpec spec, MemberType type) {
        return Stream.ofNullable(spec)
                .flatMap(known -> known.members().stream())
                .filter(member -> member.is(type))
                .flatMap(member -> Stream.ofNullable(member.selector()))
                .toList();
    }

    private static Set<String> names(List<MemberSelector> selectors) {
        var names = new LinkedHashSet<String>();
        selectors.stream()
                .flatMap(selector -> Stream.ofNullable(selector.exactMatch()))
                .forEach(exact -> names.add(exact.name()));
        return Collections.unmodifiableSet(names);
    }

    private static List<NamePattern> patterns(List<MemberSelector> selectors, NamePattern.BoundedCompiler compiler) {
        return selectors.stream()
                .flatMap(selector -> Stream.ofNullable(selector.regexMatch()))
                .flatMap(regex -> tryCompile(regex.pattern(), compiler).stream())
                .toList();
    }

    private static Optional<NamePattern> tryCompile(String pattern, NamePattern.BoundedCompiler compiler) {
        try {
            return Optional.of(compiler.compile(pattern));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    public boolean hasNode(String name, Map<String, String> labels) {
        if (namedNodes.contains(name)) {
            return true;
        }
        for (Selector selector : nodeSelectors) {
            if (selector.matches(labels)) {
                return true;
            }
        }
        return anyMatches(nodePatterns, name);
    }

    /** Whether it may have nodes beyond {@link #namedNodes}, which only a scan finds. */
    public boolean hasPatterns() {
        return !nodePatterns.isEmpty() || !nodeSelectors.isEmpty();
    }

    /** A pattern may match the HyperNode's own name, or an ancestor's: callers must expect cycles. */
    public boolean hasHyperNode(String name) {
        return namedHyperNodes.contains(name) || anyMatches(hyperNodePatterns, name);
    }

    private static boolean anyMatches(List<NamePattern> patterns, String name) {
        for (NamePattern pattern : patterns) {
            if (pattern.matches(name)) {
                return true;
            }
        }
        return false;
    }
}
