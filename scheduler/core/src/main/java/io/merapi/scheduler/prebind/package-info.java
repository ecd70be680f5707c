/** What volumes and devices have in common: pods claim them, and they must be written down before a bind. */
@NullMarked
package io.merapi.scheduler.prebind;

import org.jspecify.annotations.NullMarked;
