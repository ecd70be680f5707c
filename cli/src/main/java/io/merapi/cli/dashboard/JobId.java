package io.merapi.cli.dashboard;

import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import java.util.Map;

/** The query parameter {@code job}, such as "default vcjob/train". {@code name} has the kind too. */
record JobId(String namespace, String name) {
    static JobId of(Map<String, String> query) {
        String text = query.getOrDefault("job", "");
        if (!text.matches("[a-z0-9-]{1,63} [\\w.-]{1,253}/\\S{1,253}")) {
            throw new CommandException(WireValues.quote(WireValues.truncate(text, 100))
                    + " does not name a job. The form is NAMESPACE KIND/NAME");
        }
        String[] parts = text.split(" ", 2);
        return new JobId(parts[0], parts[1]);
    }
}
