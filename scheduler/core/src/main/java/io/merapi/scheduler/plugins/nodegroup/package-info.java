@NullMarked
package io.merapi.scheduler.plugins.nodegroup;

import org.jspecify.annotations.NullMarked;
