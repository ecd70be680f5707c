package io.merapi.scheduler.plugins;

/** Orders the gangs of one queue. The first plugin in the file that sees a difference decides; then age, then name. */
interface JobOrder {
    int compareJobs(Standing a, Standing b);
}
