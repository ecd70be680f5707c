package io.merapi.scheduler.cache;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which nodes already have which images. */
public final class NodeImageIndex {
    /** An image under one of its names. */
    public static final class Image {
        private final String name;
        private final long size;
        private final Set<NodeInfo> nodes = new LinkedHashSet<>();

        private Image(String name, long size) {
            this.name = name;
            this.size = size;
        }

        public long size() {
            return size;
        }

        public Set<NodeInfo> nodes() {
            return nodes;
        }
    }

    private final Map<String, Image> byName = new HashMap<>();

    public boolean isEmpty() {
        return byName.isEmpty();
    }

    /** Nodes list images by their full names, while pods may leave out the tag and the default registry. */
    public @Nullable Image named(String name) {
        return byName.get(shortened(name.lastIndexOf(':') > name.lastIndexOf('/') ? name : name + ":latest"));
    }

    private static String shortened(String name) {
        int host = name.indexOf('/');
        if (host < 0 || !name.startsWith("docker.")) {
            return name;
        }
        return name.substring(name.startsWith("/library/", host) ? host + "/library/".length() : host + 1);
    }

    void update(NodeInfo node, Map<String, Long> sizes) {
        List<Image> before = node.images;
        node.images = sizes.entrySet().stream()
                .map(image ->
                        byName.computeIfAbsent(shortened(image.getKey()), name -> new Image(name, image.getValue())))
                .distinct()
                .toList();
        node.images.forEach(image -> image.nodes.add(node));
        Set<Image> kept = Set.copyOf(node.images);
        for (Image image : before) {
            if (!kept.contains(image) && image.nodes.remove(node) && image.nodes.isEmpty()) {
                byName.remove(image.name);
            }
        }
    }
}
