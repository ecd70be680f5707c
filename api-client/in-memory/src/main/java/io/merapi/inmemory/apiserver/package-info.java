/** Answers the services' requests as kube-apiserver does. */
@NullMarked
package io.merapi.inmemory.apiserver;

import org.jspecify.annotations.NullMarked;
