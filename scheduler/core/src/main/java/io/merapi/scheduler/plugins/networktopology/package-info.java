@NullMarked
package io.merapi.scheduler.plugins.networktopology;

import org.jspecify.annotations.NullMarked;
