/** kubectl merapi nodes, and the summary of node usage that the dashboard and doctor show too. */
@NullMarked
package io.merapi.cli.nodes;

import org.jspecify.annotations.NullMarked;
