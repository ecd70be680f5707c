/**
 * Turns assignments into binds, all of a gang at once, and repairs what a failed or racing bind leaves behind.
 */
@NullMarked
package io.merapi.scheduler.binding;

import org.jspecify.annotations.NullMarked;
