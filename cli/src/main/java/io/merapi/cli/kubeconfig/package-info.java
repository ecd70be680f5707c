/**
 * Turns a kubeconfig into fabric8's HTTP client, as kubectl would read it. {@link KubeconfigLoader} chooses the
 * context, and {@link KubeconfigClientFactory} builds the client. The other classes each add a kubeconfig feature that
 * fabric8 7.5 lacks.
 */
@NullMarked
package io.merapi.cli.kubeconfig;

import org.jspecify.annotations.NullMarked;
