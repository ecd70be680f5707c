package io.merapi.scheduler.plugins;

import io.merapi.scheduler.resources.Amounts;

/** Bounds the pods that exist only to wait: use and quota together stay within a multiple of the cluster. */
record OvercommitPlugin(double factor) implements AdmissionVote {
    @Override
    public boolean admits(Amounts asked, Amounts quota, Amounts room, Amounts free) {
        return asked.present()
                .allMatch(resource -> Amounts.sum(asked.get(resource), quota.get(resource))
                        <= Amounts.sum(free.get(resource), Math.round(room.get(resource) * (factor - 1))));
    }
}
