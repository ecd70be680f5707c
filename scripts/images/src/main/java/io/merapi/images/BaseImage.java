package io.merapi.images;

import com.google.cloud.tools.jib.api.ImageReference;
import com.google.cloud.tools.jib.api.InvalidImageReferenceException;
import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.JibContainerBuilder;
import com.google.cloud.tools.jib.api.RegistryImage;
import com.google.cloud.tools.jib.api.TarImage;
import com.google.cloud.tools.jib.frontend.CredentialRetrieverFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * The base of an image: a folder with a root file system, a tar from {@code docker save}, or an image in a registry.
 */
sealed interface BaseImage {
    JibContainerBuilder containerBuilder(String arch) throws IOException, ImageException;

    static BaseImage parse(String text) throws ImageException {
        Path path = Path.of(text);
        if (Files.isDirectory(path)) {
            return new RootFolder(path.toAbsolutePath());
        }
        if (Files.exists(path)) {
            return new SavedTar(path);
        }
        // A mistyped file name must not be sent to a registry.
        if (text.startsWith("/") || text.startsWith(".") || text.endsWith(".tar")) {
            throw new ImageException("the base " + text + " does not exist");
        }
        try {
            return new RegistryReference(ImageReference.parse(text));
        } catch (InvalidImageReferenceException e) {
            throw new ImageException("the base \"" + text + "\" is not a file, a folder or an image's name", e);
        }
    }

    /** A root file system. */
    record RootFolder(Path path) implements BaseImage {
        @Override
        public JibContainerBuilder containerBuilder(String arch) throws IOException, ImageException {
            refuseLinks(path.toRealPath());
            return Jib.fromScratch()
                    .addFileEntriesLayer(ImageLayers.of("base", path.toRealPath(), "/", _ -> true))
                    .addEnvironmentVariable("PATH", "/usr/local/bin:/usr/bin:/bin");
        }

        /**
         * Jib cannot write symbolic links. A link to a file inside the tree safely becomes a copy; any other link is
         * rejected.
         */
        private static void refuseLinks(Path tree) throws IOException, ImageException {
            try (Stream<Path> files = Files.walk(tree)) {
                for (Path link : files.filter(Files::isSymbolicLink).toList()) {
                    if (!Files.isRegularFile(link) || !link.toRealPath().startsWith(tree)) {
                        throw new ImageException(link
                                + " is a link to a folder or out of the base, which only a tar or an image can hold");
                    }
                }
            }
        }
    }

    record SavedTar(Path path) implements BaseImage {
        @Override
        public JibContainerBuilder containerBuilder(String arch) throws ImageException {
            String actual = new ImageTar(path).config().path("architecture").asText();
            if (!actual.equals(arch)) {
                throw new ImageException("the base " + path + " is for " + actual + ", not " + arch);
            }
            return Jib.from(TarImage.at(path));
        }
    }

    /** Pulled with the credentials of {@code docker login}, if there are any. */
    record RegistryReference(ImageReference name) implements BaseImage {
        @Override
        public JibContainerBuilder containerBuilder(String arch) {
            return Jib.from(RegistryImage.named(name)
                    .addCredentialRetriever(
                            CredentialRetrieverFactory.forImage(name, _ -> {}).dockerConfig()));
        }
    }
}
