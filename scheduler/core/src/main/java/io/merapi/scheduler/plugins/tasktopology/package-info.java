@NullMarked
package io.merapi.scheduler.plugins.tasktopology;

import org.jspecify.annotations.NullMarked;
