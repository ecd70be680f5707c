package io.merapi.scheduler.plugins;

/** Dominant resource fairness: the job with the smallest dominant share goes first. */
record DrfPlugin() implements JobOrder {
    @Override
    public int compareJobs(Standing a, Standing b) {
        return Double.compare(a.share(), b.share());
    }
}
