package io.merapi.images;

import com.google.cloud.tools.jib.api.buildplan.AbsoluteUnixPath;
import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import com.google.cloud.tools.jib.api.buildplan.FilePermissions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Turns folders into layers that root owns and anyone may read, whatever the builder's user and umask. */
final class ImageLayers {
    private static final AbsoluteUnixPath TMP = AbsoluteUnixPath.get("/tmp");

    private ImageLayers() {}

    /** Builds a layer from the files whose paths, relative to the folder, {@code wanted} accepts. */
    static FileEntriesLayer of(String name, Path folder, String target, Predicate<Path> wanted) throws IOException {
        var layer = FileEntriesLayer.builder().setName(name);
        try (Stream<Path> files = Files.walk(folder)) {
            files.filter(file -> !file.equals(folder) && wanted.test(folder.relativize(file)))
                    .forEach(file -> {
                        AbsoluteUnixPath path = AbsoluteUnixPath.get(target).resolve(folder.relativize(file));
                        String mode = path.equals(TMP) ? "777" : Files.isExecutable(file) ? "755" : "644";
                        layer.addEntry(file, path, FilePermissions.fromOctalString(mode));
                    });
        }
        return layer.build();
    }
}
