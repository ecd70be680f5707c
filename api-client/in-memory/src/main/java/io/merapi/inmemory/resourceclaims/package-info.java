/** The part of kube-controller-manager that creates, deallocates and deletes ResourceClaims. */
@NullMarked
package io.merapi.inmemory.resourceclaims;

import org.jspecify.annotations.NullMarked;
