@NullMarked
package io.merapi.scheduler.facts.volumes;

import org.jspecify.annotations.NullMarked;
