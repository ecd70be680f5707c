/**
 * The program's entry point, and the root command of kubectl merapi. Each command lives in a subpackage with the logic
 * that only it needs.
 */
@NullMarked
package io.merapi.cli;

import org.jspecify.annotations.NullMarked;
