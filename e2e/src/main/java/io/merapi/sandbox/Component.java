package io.merapi.sandbox;

import io.merapi.api.Names;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** The processes of a sandbox, in the order in which they start. */
public enum Component {
    ETCD,
    APISERVER,
    CONTROLLER_MANAGER,
    KUBELET,
    ADMISSION,
    CONTROLLER,
    SCHEDULER;

    public static final Set<Component> SERVICES = Collections.unmodifiableSet(EnumSet.range(ADMISSION, SCHEDULER));

    public static Component named(String name) {
        List<String> names = Arrays.stream(values()).map(Component::toString).toList();
        if (!names.contains(name)) {
            throw new SandboxException(
                    "\"" + name + "\" is none of " + String.join(", ", names) + Names.didYouMean(name, names));
        }
        return values()[names.indexOf(name)];
    }

    /** The name on the command line, and of the log and pid files. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
