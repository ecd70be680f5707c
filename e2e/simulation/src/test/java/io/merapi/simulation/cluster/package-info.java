/** Sets up the in-memory cluster of one seed, with its faults of requests and watches. */
package io.merapi.simulation.cluster;
