@NullMarked
package io.merapi.scheduler.service.nodeload;

import org.jspecify.annotations.NullMarked;
