package io.merapi.bench.results;

/**
 * One service's start in a small cluster.
 *
 * @param seconds until it is ready, as a median
 * @param residentMib once it has been idle for a while
 */
public record StartupResult(MeasuredSystem build, String service, double seconds, double residentMib) {}
