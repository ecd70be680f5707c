@NullMarked
package io.merapi.cli.snapshot;

import org.jspecify.annotations.NullMarked;
