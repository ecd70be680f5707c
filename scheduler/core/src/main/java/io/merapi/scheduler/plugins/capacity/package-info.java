@NullMarked
package io.merapi.scheduler.plugins.capacity;

import org.jspecify.annotations.NullMarked;
