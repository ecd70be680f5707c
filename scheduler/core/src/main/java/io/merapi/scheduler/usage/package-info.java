/**
 * What each queue and user has used over time: decayed figures for fair share, and daily totals for reports. It also
 * decides when they are written to UsageRecords, and resumes from those.
 */
@NullMarked
package io.merapi.scheduler.usage;

import org.jspecify.annotations.NullMarked;
