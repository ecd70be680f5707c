/** Deletes objects whose owner or node is gone, as kube-controller-manager does. */
@NullMarked
package io.merapi.inmemory.garbagecollector;

import org.jspecify.annotations.NullMarked;
