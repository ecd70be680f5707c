/** Checks of the module and package structure, with ArchUnit. They need no cluster. */
package io.merapi.e2e.architecture;
