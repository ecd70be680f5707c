package io.merapi.scheduler.plugins;

import io.merapi.scheduler.resources.Amounts;

/** Says whether a gang that cannot start yet may have its pods created. Every vote must be yes. */
interface AdmissionVote {
    /** {@code quota} is what has been admitted and is not in use yet. A no must stay a no when more is asked. */
    boolean admits(Amounts asked, Amounts quota, Amounts room, Amounts free);
}
