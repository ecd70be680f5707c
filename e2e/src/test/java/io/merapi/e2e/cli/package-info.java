/** End-to-end tests of the command line. */
package io.merapi.e2e.cli;
