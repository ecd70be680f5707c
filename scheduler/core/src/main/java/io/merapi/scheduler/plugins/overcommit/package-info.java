@NullMarked
package io.merapi.scheduler.plugins.overcommit;

import org.jspecify.annotations.NullMarked;
