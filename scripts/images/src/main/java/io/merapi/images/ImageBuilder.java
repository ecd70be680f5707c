package io.merapi.images;

import com.google.cloud.tools.jib.api.CacheDirectoryCreationException;
import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.ImageReference;
import com.google.cloud.tools.jib.api.InvalidImageReferenceException;
import com.google.cloud.tools.jib.api.JibContainerBuilder;
import com.google.cloud.tools.jib.api.RegistryException;
import com.google.cloud.tools.jib.api.TarImage;
import com.google.cloud.tools.jib.api.buildplan.AbsoluteUnixPath;
import com.google.cloud.tools.jib.api.buildplan.Platform;
import com.google.cloud.tools.jib.api.buildplan.Port;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ExecutionException;

/** Builds each service's image with Jib, as a tar. Builds are reproducible: the same inputs give the same bytes. */
record ImageBuilder(ImageFlavor flavor, BaseImage base, String arch, String repository, String tag) {
    /** Numeric, because the kubelet can verify runAsNonRoot only for a numeric user. */
    private static final String USER = "65532:65532";

    ImageReference name(String service) throws ImageException {
        if (!ImageReference.isValidTag(tag)) {
            throw new ImageException("\"" + tag + "\" is not a tag: use up to 128 letters, digits, '_', '.' and '-'");
        }
        try {
            return ImageReference.parse(repository + "/merapi-" + service + ":" + tag);
        } catch (InvalidImageReferenceException e) {
            throw new ImageException(
                    "\"" + repository + "\" is not a repository: use [HOST[:PORT]/]PATH, in lower case", e);
        }
    }

    /** Returns the tar. Layers are kept in {@code cache}, so that the services' common base is packed once. */
    Path write(String service, Path build, Path out, Path cache)
            throws IOException, ImageException, InterruptedException {
        ImageReference name = name(service);
        JibContainerBuilder image = base.containerBuilder(arch)
                .setPlatforms(Set.of(new Platform(arch, "linux")))
                .setUser(USER)
                .setWorkingDirectory(AbsoluteUnixPath.get(ImageFlavor.APP_DIR))
                .setEntrypoint(flavor.entrypoint(service))
                .addEnvironmentVariable("QUARKUS_HTTP_PORT", "8080")
                .addExposedPort(Port.tcp(8080))
                .addLabel("org.opencontainers.image.title", "merapi-" + service)
                .addLabel("org.opencontainers.image.version", tag)
                .addLabel("org.opencontainers.image.licenses", "Apache-2.0");
        flavor.layers(service, build).forEach(image::addFileEntriesLayer);
        Path tar = Files.createDirectories(out).resolve("merapi-%s-%s-%s.tar".formatted(service, tag, arch));
        try {
            image.containerize(Containerizer.to(TarImage.at(tar).named(name))
                    .setToolName("merapi")
                    .setBaseImageLayersCache(cache)
                    .setApplicationLayersCache(cache));
        } catch (ExecutionException | RegistryException | CacheDirectoryCreationException e) {
            throw new ImageException("cannot build " + name + ": " + e.getMessage(), e);
        }
        return tar;
    }
}
