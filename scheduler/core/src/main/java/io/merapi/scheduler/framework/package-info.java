/**
 * Volcano's plugins. Each role is one small interface, {@code Players} constructs those that are configured, and {@code Policy}
 * combines their votes. {@code Rights} and {@code Protections} say who may evict whom.
 */
@NullMarked
package io.merapi.scheduler.framework;

import org.jspecify.annotations.NullMarked;
