package io.merapi.bench.results;

/**
 * The startup of one service in a small cluster.
 *
 * @param seconds the median time until it is ready
 * @param residentMib its resident memory after an idle period
 */
public record StartupResult(MeasuredSystem build, String service, double seconds, double residentMib) {}
