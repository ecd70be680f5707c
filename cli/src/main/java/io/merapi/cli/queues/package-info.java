/** kubectl merapi queues, queue open and queue close, and the summary of queue usage that the dashboard shows too. */
@NullMarked
package io.merapi.cli.queues;

import org.jspecify.annotations.NullMarked;
