@NullMarked
package io.merapi.cli.nodes;

import org.jspecify.annotations.NullMarked;
