package io.merapi.images;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Writes the three services' images. {@code ./dev images} runs it after building the services and filling in the
 * defaults.
 */
@Command(name = "./dev images")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ImagesCommand implements Callable<Integer> {
    @Option(names = "--flavor", required = true)
    private ImageFlavor flavor;

    @Option(names = "--builds", required = true, description = "Has a folder for each service")
    private Path builds;

    @Option(names = "--base", required = true)
    private String base;

    @Option(names = "--arch", required = true)
    private String arch;

    @Option(names = "--repository", required = true)
    private String repository;

    @Option(names = "--tag", required = true)
    private String tag;

    @Option(names = "--out", required = true)
    private Path out;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new ImagesCommand())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Path cache = Files.createTempDirectory("merapi-layers");
        try {
            var builder = new ImageBuilder(flavor, BaseImage.parse(base), arch, repository, tag);
            for (String service : List.of("admission", "controller", "scheduler")) {
                Path tar = builder.write(service, builds.resolve(service), out, cache);
                System.out.println(builder.name(service) + " is in " + tar);
            }
            return CommandLine.ExitCode.OK;
        } catch (ImageException | IOException e) {
            System.err.println(
                    "dev: " + (e instanceof ImageException ? e.getMessage() : "cannot write the images: " + e));
            return CommandLine.ExitCode.SOFTWARE;
        } finally {
            try (Stream<Path> files = Files.walk(cache)) {
                for (Path file : files.toList().reversed()) {
                    Files.delete(file);
                }
            }
        }
    }
}
