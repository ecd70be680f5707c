/** The {@code predicates} plugin: kube-scheduler's standard node filters. */
@NullMarked
package io.merapi.scheduler.plugins.predicates;

import org.jspecify.annotations.NullMarked;
