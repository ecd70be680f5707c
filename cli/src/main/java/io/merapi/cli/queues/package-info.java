@NullMarked
package io.merapi.cli.queues;

import org.jspecify.annotations.NullMarked;
