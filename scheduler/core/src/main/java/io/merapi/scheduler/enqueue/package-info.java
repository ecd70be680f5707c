@NullMarked
package io.merapi.scheduler.enqueue;

import org.jspecify.annotations.NullMarked;
