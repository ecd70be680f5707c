package io.merapi.cli.dashboard;

/**
 * Whether the dashboard's copy of the cluster is current. The page asks for it apart from the {@link PageData}, which
 * may take seconds to compute.
 *
 * @param now the API server's time, in RFC 3339
 * @param currentAt the API server's time at which the copy was last known to be current
 * @param problem why the copy is out of date, or empty if it is not
 */
public record ConnectionStatus(String now, String currentAt, String problem) {}
