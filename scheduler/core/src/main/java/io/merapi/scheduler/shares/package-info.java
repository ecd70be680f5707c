/** What each queue deserves of each pool. */
@NullMarked
package io.merapi.scheduler.shares;

import org.jspecify.annotations.NullMarked;
