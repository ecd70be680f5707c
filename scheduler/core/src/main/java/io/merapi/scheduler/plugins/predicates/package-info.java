@NullMarked
package io.merapi.scheduler.plugins.predicates;

import org.jspecify.annotations.NullMarked;
