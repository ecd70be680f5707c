package io.merapi.scheduler.plugins;

/** A gang's minimum goes before another's extra pods. Being listed is also what makes minimums bind. */
record GangPlugin() implements JobOrder {
    @Override
    public int compareJobs(Standing a, Standing b) {
        return Boolean.compare(a.ready(), b.ready());
    }
}
