package io.merapi.api.batch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobPlugin.Flag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Parses a job plugin's arguments as Go's flag package does: one dash or two, and the value after "=" or in the next
 * item. A wrong item is recorded as an error and skipped, and the other items still count.
 */
public final class PluginFlags {
    private static final Set<String> TRUE = Set.of("1", "t", "T", "true", "True", "TRUE");
    private static final Set<String> FALSE = Set.of("0", "f", "F", "false", "False", "FALSE");
    private static final int MAX_PORT = 65_535;
    private static final int MAX_ERRORS_PER_FLAG = 100;

    /** An error in the item at {@code position}. {@code flag} is null if the item names no known flag. */
    public record FlagError(int position, @Nullable Flag flag, String message) {}

    private final Map<String, Flag> flags = new LinkedHashMap<>();
    private final Map<String, String> values = new HashMap<>();
    private final List<FlagError> errors = new ArrayList<>();
    private final Map<String, Integer> errorCounts = new HashMap<>();

    public PluginFlags(JobPlugin plugin, JobSpec spec) {
        plugin.flags().forEach(flag -> flags.put(flag.name(), flag));
        List<String> items = requireNonNullElse(spec.plugins().get(plugin.wire()), List.of());
        int position = 0;
        while (position < items.size()) {
            position += read(items, position);
        }
    }

    /** Returns how many items it consumed. */
    private int read(List<String> items, int position) {
        String item = WireValues.textOr(items.get(position), "");
        int equals = item.indexOf('=');
        String flagName = equals < 0 ? item : item.substring(0, equals);
        Flag flag = item.startsWith("-") ? flags.get(flagName.replaceFirst("^--?", "")) : null;
        if (flag == null) {
            addError(position, null, () -> unknownFlagMessage(flagName));
        } else if (equals >= 0) {
            setValue(flag, item.substring(equals + 1), position);
        } else if (flag.type() == JobPlugin.FlagType.BOOLEAN) {
            setValue(flag, "true", position);
        } else if (position + 1 < items.size()) {
            setValue(flag, WireValues.textOr(items.get(position + 1), ""), position + 1);
            return 2;
        } else {
            addError(position, flag, () -> "--" + flag.name() + " has no value");
        }
        return 1;
    }

    /** The limit is per flag, so that many harmless errors cannot crowd out one that denies the job. */
    private void addError(int position, @Nullable Flag flag, Supplier<String> message) {
        if (errorCounts.merge(flag == null ? "" : flag.name(), 1, Integer::sum) <= MAX_ERRORS_PER_FLAG) {
            errors.add(new FlagError(position, flag, message.get()));
        }
    }

    private String unknownFlagMessage(String flagName) {
        List<String> known = flags.keySet().stream().map(name -> "--" + name).toList();
        return WireValues.quote(flagName) + " is ignored, as "
                + (known.isEmpty() ? "the plugin takes no arguments" : "it is not one of " + String.join(", ", known))
                + Names.didYouMean(flagName, known);
    }

    private void setValue(Flag flag, String value, int position) {
        String wanted = switch (flag.type()) {
            case TEXT, TASK -> null;
            case PORT -> isNumber(value, 1, MAX_PORT) ? null : "a port from 1 to " + MAX_PORT;
            case SECONDS -> isNumber(value, 0, Integer.MAX_VALUE) ? null : "a whole number of seconds";
            case BOOLEAN -> TRUE.contains(value) || FALSE.contains(value) ? null : "true or false";
        };
        if (wanted == null) {
            values.put(flag.name(), value);
        } else {
            addError(
                    position,
                    flag,
                    () -> "--" + flag.name() + " is " + WireValues.quote(value) + ", and must be " + wanted);
        }
    }

    private static boolean isNumber(String text, int least, int most) {
        return text.matches("\\+?\\d{1,10}") && Long.parseLong(text) >= least && Long.parseLong(text) <= most;
    }

    public List<FlagError> errors() {
        return List.copyOf(errors);
    }

    public boolean isSet(String name) {
        return values.containsKey(name);
    }

    public String text(String name) {
        return values.getOrDefault(name, requireNonNull(flags.get(name), name).defaultValue());
    }

    public int number(String name) {
        return Integer.parseInt(text(name));
    }

    public boolean isOn(String name) {
        return TRUE.contains(text(name));
    }
}
