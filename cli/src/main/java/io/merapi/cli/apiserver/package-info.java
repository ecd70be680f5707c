/** Talks to the API server, as the user. */
@NullMarked
package io.merapi.cli.apiserver;

import org.jspecify.annotations.NullMarked;
