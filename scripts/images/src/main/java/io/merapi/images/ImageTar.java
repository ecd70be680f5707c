package io.merapi.images;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarFile;

/** Reads the manifest and the configuration of an image in the format of {@code docker save}. */
record ImageTar(Path file) {
    private static final ObjectMapper JSON = new ObjectMapper();

    JsonNode manifest() throws ImageException {
        return json("manifest.json").path(0);
    }

    JsonNode config() throws ImageException {
        return json(manifest().path("Config").asText());
    }

    private JsonNode json(String name) throws ImageException {
        String fault = file + " is not an image as `docker save` writes it: ";
        try (var tar = new TarFile(file)) {
            for (TarArchiveEntry entry : tar.getEntries()) {
                if (entry.getName().equals(name) || entry.getName().equals("./" + name)) {
                    try (InputStream content = tar.getInputStream(entry)) {
                        return JSON.readTree(content);
                    }
                }
            }
        } catch (IOException e) {
            throw new ImageException(fault + e.getMessage(), e);
        }
        throw new ImageException(fault + "it holds no \"" + name + "\"");
    }
}
