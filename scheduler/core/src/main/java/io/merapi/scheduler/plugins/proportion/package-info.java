@NullMarked
package io.merapi.scheduler.plugins.proportion;

import org.jspecify.annotations.NullMarked;
