/** Reads and writes Kubernetes objects on a live cluster, with the user's credentials. */
@NullMarked
package io.merapi.cli.apiserver;

import org.jspecify.annotations.NullMarked;
