/** The webhook server: HTTP, what it remembers of the cluster, and the calls it makes while a client waits. */
@NullMarked
package io.merapi.admission.service;

import org.jspecify.annotations.NullMarked;
