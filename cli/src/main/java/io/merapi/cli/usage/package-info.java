/** kubectl merapi usage: adds up the UsageRecords. */
@NullMarked
package io.merapi.cli.usage;

import org.jspecify.annotations.NullMarked;
