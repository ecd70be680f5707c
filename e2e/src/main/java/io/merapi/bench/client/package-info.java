/** The cheapest way that we know to talk to the API server, since all that it spends is taken from the system under test. */
@NullMarked
package io.merapi.bench.client;

import org.jspecify.annotations.NullMarked;
