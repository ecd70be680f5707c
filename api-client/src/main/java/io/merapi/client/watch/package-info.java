/**
 * How the services talk to the API server. fabric8 supplies configuration, TLS and models; requests and watches are made
 * here, because its own retry writes unseen, set no deadline, and stop for good at one object that does not parse.
 */
@NullMarked
package io.merapi.client.watch;

import org.jspecify.annotations.NullMarked;
