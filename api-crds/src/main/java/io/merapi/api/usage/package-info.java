/** The kind UsageRecord: what each queue and user has used, as the scheduler writes it and reports read it. */
@NullMarked
package io.merapi.api.usage;

import org.jspecify.annotations.NullMarked;
