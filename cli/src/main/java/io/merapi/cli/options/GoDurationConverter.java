package io.merapi.cli.options;

import io.merapi.api.GoDurations;
import java.time.Duration;
import picocli.CommandLine;

/** Parses a flag's value as a Go duration, such as 90s or 1h30m. */
public final class GoDurationConverter implements CommandLine.ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
        try {
            return GoDurations.parse(text);
        } catch (IllegalArgumentException e) {
            throw new CommandLine.TypeConversionException(e.getMessage());
        }
    }
}
