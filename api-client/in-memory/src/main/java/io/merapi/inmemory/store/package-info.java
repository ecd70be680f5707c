/** The objects of an in-memory cluster, with their versions and changes. It takes the place of etcd. */
@NullMarked
package io.merapi.inmemory.store;

import org.jspecify.annotations.NullMarked;
