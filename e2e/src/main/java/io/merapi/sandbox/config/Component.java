package io.merapi.sandbox.config;

import java.util.Collections;
import java.util.EnumSet;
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

    /** The component's name on the command line, and in the names of its log and pid files. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
