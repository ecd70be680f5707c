@NullMarked
package io.merapi.scheduler.plugins.priority;

import org.jspecify.annotations.NullMarked;
